/* file.h - open files, with the arguments of the MPI calls. access.h reads and writes them, and
 * view.h says where. The library lock is let go of around every call to the file system. */
#pragma once

#include <pthread.h>

#include "comm/comm.h"
#include "io/hints.h"
#include "io/shared.h"
#include "io/view.h"
#include "io/worker.h"

/* FILE_X stands for MPI_MODE_X. */
enum file_mode {
    FILE_RDONLY = 1 << 0,
    FILE_WRONLY = 1 << 1,
    FILE_RDWR = 1 << 2,
    FILE_CREATE = 1 << 3,
    FILE_EXCL = 1 << 4,
    FILE_DELETE_ON_CLOSE = 1 << 5,
    FILE_UNIQUE_OPEN = 1 << 6,
    FILE_SEQUENTIAL = 1 << 7,
    FILE_APPEND = 1 << 8,
};

/* A split collective between its two halves. */
struct split {
    bool begun;
    unsigned form;
    struct status status;
};

struct file {
    struct object object;
    struct context *context;       /* its own; its owner is the file */
    struct errhandler *errhandler; /* never NULL */
    char *name;                    /* as the user gave it */
    char *path;                    /* still right after a change of directory, if it is needed */
    int fd;
    unsigned mode;
    bool regular; /* not a device, so its size means something */
    bool one_host;
    bool atomic;
    pthread_mutex_t atomic_turn; /* the kernel's locks do not tell our threads apart */
    struct hints hints;
    struct view view;
    int64_t pointer; /* the individual one, in etypes */
    struct shared_pointer shared;
    struct split split;
    struct worker alone, together; /* for nonblocking calls: independent, and collective */
};

extern struct pool file_pool;

/* The file that a context, which may be NULL, belongs to; NULL if it is no file's. */
struct file *file_of_context(const struct context *context);

enum error file_open(struct comm *comm, const char *name, unsigned mode, struct info *hints,
                     struct file **file);

/* Closes the file whatever the outcome. It keeps its number and error handler, so that the error
 * can be raised, until file_release. */
enum error file_close(struct file *file);
void file_release(struct file *file);

enum error file_delete(const char *name);

enum error file_set_size(struct file *file, int64_t size);
enum error file_preallocate(struct file *file, int64_t size);
enum error file_get_size(struct file *file, int64_t *size);
enum error file_sync(struct file *file);
enum error file_set_atomicity(struct file *file, bool atomic);

/* In these two, NULL stands for MPI_FILE_NULL, whose handler new files inherit. */
enum error file_set_errhandler(struct file *file, struct errhandler *handler);
struct errhandler *file_errhandler(struct file *file);

/* For this layer: each fails unless the file's mode allows that. */
enum error file_require_writable(const struct file *file);
enum error file_require_readable(const struct file *file);
enum error file_require_seekable(const struct file *file);

/* For this layer: waits until this rank's nonblocking calls on the file are over. */
void file_settle(struct file *file);
