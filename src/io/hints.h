/* hints.h - the info keys that a file acts on. A value that makes no sense is ignored. */
#pragma once

#include "comm/info.h"

struct file;

enum choice { CHOICE_AUTOMATIC, CHOICE_ENABLE, CHOICE_DISABLE };

struct hints {
    int64_t window;  /* bytes of the file that an aggregator handles at a time */
    int aggregators; /* ranks that do so */
    enum choice aggregate_reads, aggregate_writes, sieve_reads;
    unsigned permissions;
};

/* Sets the defaults for a file that is open on so many hosts, and applies info. */
void file_start_hints(struct file *file, int hosts, struct info *info);

/* MPI_File_set_info and MPI_File_get_info. */
void file_set_info(struct file *file, struct info *info);
enum error file_get_info(const struct file *file, struct info **info);
