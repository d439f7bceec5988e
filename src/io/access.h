/* access.h - reading, writing and seeking, in all of MPI's forms. Offsets count etypes. */
#pragma once

#include "io/file.h"

/* A form is a sum of these. With neither AT nor SHARED, it uses the individual pointer. */
enum {
    ACCESS_READ = 0,
    ACCESS_WRITE = 1 << 0,
    ACCESS_AT = 1 << 1, /* the only one that uses the offset */
    ACCESS_SHARED = 1 << 2,
    ACCESS_ALL = 1 << 3,
    ACCESS_ORDERED = ACCESS_SHARED | ACCESS_ALL,
};

/* Blocking, nonblocking, and the two halves of a split collective. */
enum error access_run(struct file *file, unsigned form, int64_t offset, struct elements elements,
                      struct status *status);
enum error access_start(struct file *file, unsigned form, int64_t offset, struct elements elements,
                        struct request **request);
enum error access_begin(struct file *file, unsigned form, int64_t offset, struct elements elements);
enum error access_end(struct file *file, unsigned form, struct status *status);

enum whence { FROM_START, FROM_POINTER, FROM_END };

enum error access_seek(struct file *file, int64_t offset, enum whence whence);
enum error access_seek_shared(struct file *file, int64_t offset, enum whence whence);
enum error access_position(struct file *file, int64_t *offset);
enum error access_position_shared(struct file *file, int64_t *offset);
