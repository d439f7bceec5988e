/* environment.h - what MPI_INFO_ENV and MPI_Info_create_env say about how a process was started. */
#pragma once

#include "comm/info.h"

/* The kinds of memory that calls accept, as the key mpi_memory_alloc_kinds lists them. */
const char *environment_memory_kinds(void);

/* The names of the thread levels, from the lowest up. */
enum { ENVIRONMENT_THREAD_LEVELS = 4 };
extern const char environment_thread_levels[ENVIRONMENT_THREAD_LEVELS][24];

/* Notes the level of the world model, by its position in that list. */
void environment_set_thread_level(int position);

/* Adds the keys that are known at any time. With no arguments, it takes the process's own. */
void environment_describe_process(struct info *info, int argument_count, char **arguments);

/* Adds the keys that only the job knows, if the runtime is running. */
void environment_describe_job(struct info *info);
