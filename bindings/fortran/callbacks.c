/* callbacks.c - Fortran procedures as operations, error handlers, and the callbacks of generalised
 * requests and data representations. */
#include "fortran/special.h"

#define OP_CREATION(name, count_type)                                                              \
    static void name##_call(adapted_function *function, void *in, void *inout, int count,          \
                            MPI_Datatype datatype) {                                               \
        ((void (*)(void *, void *, count_type *, int *))function)(                                 \
            in, inout, &(count_type){count}, &(int){give_Datatype(datatype)});                     \
    }                                                                                              \
    int name(adapted_function *function, int commute, MPI_Op *op) {                                \
        static const struct op_adapter adapter = {name##_call};                                    \
        int code = PMPI_Op_create((MPI_User_function *)function, commute, op);                     \
        return code ? code : PMPIX_Op_adapt(*op, &adapter, (MPI_User_function *)function);         \
    }
OP_CREATION(fortran_op_create, int)
OP_CREATION(fortran_op_create_c, MPI_Count)

#define ERRHANDLER_CREATION(name, kind)                                                            \
    static void name##_call(adapted_function *function, const void *owner, int *code) {            \
        ((void (*)(int *, int *))function)(&(int){give_##kind(*(const MPI_##kind *)owner)}, code); \
    }                                                                                              \
    int name(adapted_function *function, MPI_Errhandler *handler) {                                \
        static const struct errhandler_adapter adapter = {name##_call};                            \
        int code = PMPI_##kind##_create_errhandler((MPI_##kind##_errhandler_function *)function,   \
                                                   handler);                                       \
        return code ? code : PMPIX_Errhandler_adapt(*handler, &adapter);                           \
    }
ERRHANDLER_CREATION(fortran_comm_create_errhandler, Comm)
ERRHANDLER_CREATION(fortran_file_create_errhandler, File)
ERRHANDLER_CREATION(fortran_session_create_errhandler, Session)
ERRHANDLER_CREATION(fortran_win_create_errhandler, Win)

int fortran_errhandler_create(adapted_function *function, MPI_Errhandler *handler) {
    return fortran_comm_create_errhandler(function, handler);
}

/* ---- Generalised requests ---- */

struct generalised {
    adapted_function *query, *release, *cancel;
    MPI_Aint *state; /* the program's own variable: its callbacks count on changing it */
};

static int call_query(void *record, MPI_Status *status) {
    const struct generalised *request = record;
    int code = MPI_SUCCESS;
    ((void (*)(MPI_Aint *, MPI_Status *, int *))request->query)(request->state, status, &code);
    return code;
}

static int call_release(void *record) {
    struct generalised *request = record;
    int code = MPI_SUCCESS;
    ((void (*)(MPI_Aint *, int *))request->release)(request->state, &code);
    free(request);
    return code;
}

static int call_cancel(void *record, int complete) {
    const struct generalised *request = record;
    int code = MPI_SUCCESS;
    ((void (*)(MPI_Aint *, int *, int *))request->cancel)(request->state, &complete, &code);
    return code;
}

int fortran_grequest_start(adapted_function *query, adapted_function *release,
                           adapted_function *cancel, MPI_Aint *state, MPI_Request *request) {
    struct generalised *record = memory_allocate(sizeof *record);
    *record = (struct generalised){query, release, cancel, state};
    int code = PMPI_Grequest_start(call_query, call_release, call_cancel, record, request);
    if (code != MPI_SUCCESS)
        free(record);
    return code;
}

/* ---- Data representations, which last as long as the process ---- */

struct representation {
    adapted_function *read, *write, *extent;
    MPI_Aint state;
    bool large;
};

/* The names of MPI_CONVERSION_FN_NULL. Each may have its own address in an executable. */
EXPORTED __attribute__((weak)) adapted_function mpi_conversion_fn_null_, mpi_conversion_fn_null_c_,
    __mpi_f08_callbacks_MOD_mpi_conversion_fn_null,
    __mpi_f08_callbacks_MOD_mpi_conversion_fn_null_c;

static bool converts(adapted_function *function) {
    return function != mpi_conversion_fn_null_ && function != mpi_conversion_fn_null_c_ &&
           function != __mpi_f08_callbacks_MOD_mpi_conversion_fn_null &&
           function != __mpi_f08_callbacks_MOD_mpi_conversion_fn_null_c;
}

static int call_conversion(struct representation *representation, adapted_function *function,
                           void *memory, MPI_Datatype datatype, MPI_Count count, void *stored,
                           MPI_Offset position) {
    int code = MPI_SUCCESS, short_count = (int)count;
    if (!representation->large && short_count != count)
        return MPI_ERR_VALUE_TOO_LARGE;
    ((void (*)(void *, int *, void *, void *, MPI_Offset *, MPI_Aint *, int *))function)(
        memory, &(int){give_Datatype(datatype)},
        representation->large ? (void *)&count : &short_count, stored, &position,
        &representation->state, &code);
    return code;
}

static int call_read(void *memory, MPI_Datatype datatype, MPI_Count count, void *stored,
                     MPI_Offset position, void *record) {
    struct representation *representation = record;
    return call_conversion(record, representation->read, memory, datatype, count, stored, position);
}

static int call_write(void *memory, MPI_Datatype datatype, MPI_Count count, void *stored,
                      MPI_Offset position, void *record) {
    struct representation *representation = record;
    return call_conversion(record, representation->write, memory, datatype, count, stored,
                           position);
}

static int call_extent(MPI_Datatype datatype, MPI_Aint *extent, void *record) {
    struct representation *representation = record;
    int code = MPI_SUCCESS;
    ((void (*)(int *, MPI_Aint *, MPI_Aint *, int *))representation->extent)(
        &(int){give_Datatype(datatype)}, extent, &representation->state, &code);
    return code;
}

static int register_representation(const char *name, struct representation given) {
    struct representation *record = memory_duplicate(&given, sizeof given);
    int code =
        PMPI_Register_datarep_c(name, converts(given.read) ? call_read : NULL,
                                converts(given.write) ? call_write : NULL, call_extent, record);
    if (code != MPI_SUCCESS)
        free(record);
    return code;
}

int fortran_register_datarep(const char *name, adapted_function *read, adapted_function *write,
                             adapted_function *extent, const MPI_Aint *state) {
    return register_representation(name,
                                   (struct representation){read, write, extent, *state, false});
}

int fortran_register_datarep_c(const char *name, adapted_function *read, adapted_function *write,
                               adapted_function *extent, const MPI_Aint *state) {
    return register_representation(name,
                                   (struct representation){read, write, extent, *state, true});
}
