/* session.h - sessions and their process sets, with comm.h's conventions.
 * Initialising one waits for nobody, and finalising one only until what it sent is safe. */
#pragma once

#include "comm/comm.h"

struct session {
    struct object object;
    struct errhandler *errhandler; /* never NULL */
    struct context *context; /* carries no message: groups point to it, and it has the buffer */
    const char *thread_level;
};

extern struct pool session_pool;

/* A NULL handler stands for MPI_ERRORS_ARE_FATAL. */
enum error session_init(struct info *hints, struct errhandler *handler, struct session **session);
enum error session_finalize(struct session *session);
enum error session_get_info(struct session *session, struct info **hints);

int session_pset_count(void);

/* *size counts the terminator, on the way in and out. With 0, name is left alone. */
enum error session_get_nth_pset(int position, int *size, char *name);
enum error session_get_pset_info(const char *name, struct info **info);
enum error session_group_of_pset(struct session *session, const char *name, struct group **group);

/* A color that the members of this process's set of that name share, or UNDEFINED. */
int session_color_of_pset(const char *name);
