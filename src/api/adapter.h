/* adapter.h - how a binding has the library call functions of another language.
 *
 * The binding creates an operation, error handler or keyval with the user's functions as they are,
 * and then names an adapter (table/adapters.table). From then on the library calls the adapter,
 * with the user's function first. Adapters are static, and run without the library lock. */
#pragma once

#include <mpi.h>

typedef void adapted_function(void);

struct op_adapter {
    void (*call)(adapted_function *function, void *in, void *inout, int count,
                 MPI_Datatype datatype);
};

/* Here and below, owner points to a handle of the kind that the object was made for. */
struct errhandler_adapter {
    void (*call)(adapted_function *function, const void *owner, int *code);
};

struct keyval_adapter {
    /* The callbacks see attributes as integers of this size, cast to void *. 0: as C does. */
    int integer_size;
    int (*copy)(adapted_function *function, const void *owner, int keyval, void *state, void *value,
                void **copy, int *keep);
    int (*discard)(adapted_function *function, const void *owner, int keyval, void *value,
                   void *state);
};
