/* errhandler.h - error handlers as objects. The api layer invokes them. */
#pragma once

#include "base/error.h"
#include "base/pool.h"
#include "comm/callback.h"

/* The numbers of the predefined handlers. Releasing one never destroys it. */
enum { ERRHANDLER_FATAL, ERRHANDLER_ABORT, ERRHANDLER_RETURN, ERRHANDLER_PREDEFINED_COUNT };

struct errhandler {
    struct object object;
    user_function function; /* NULL in a predefined handler */
    enum owner_kind kind;   /* OWNER_ANY if it serves all, as a predefined one does */
    const struct errhandler_adapter *adapter; /* how the api layer calls another language */
};

extern struct pool errhandler_pool;

/* Makes the predefined handlers. comm_start calls it. */
void errhandler_start(void);

enum error errhandler_create(enum owner_kind kind, user_function function,
                             struct errhandler **handler);

static inline struct errhandler *errhandler_hold(struct errhandler *handler) {
    object_hold(&handler->object);
    return handler;
}

/* Drops a reference: MPI_Errhandler_free. */
void errhandler_release(struct errhandler *handler);

/* Fails unless the handler can serve an object of this kind. */
enum error errhandler_check_kind(const struct errhandler *handler, enum owner_kind kind);

/* Makes *slot, in an object of this kind, hold handler in place of the one that it held. */
enum error errhandler_assign(struct errhandler **slot, enum owner_kind kind,
                             struct errhandler *handler);
