/* ompi.cpp - what the inline code in Open MPI 4's mpi.h calls, beside the classes' methods. */
#include "cxx/callbacks.h"

namespace MPI {
struct EXPORTED Exception {
    explicit Exception(int given) : code(given), text(new char[MPI_MAX_ERROR_STRING]) {
        int length = 0;
        PMPI_Error_class(code, &error_class);
        PMPI_Error_string(code, text.get(), &length);
    }
    int code;
    std::unique_ptr<char[]> text;
    int error_class = MPI_ERR_UNKNOWN;
};

Comm::Comm() : Comm_Null(MPI_COMM_NULL) {}

Comm::Comm(const Comm_Null &other) : Comm_Null(other) {}

/* MPI::Init calls this, to make the throwing handler. Ours exists from the start. */
EXPORTED void InitializeIntercepts() {}
} // namespace MPI

void throw_exception(int code) {
    throw MPI::Exception(code);
}

/* The symbols spell out Open MPI's own names for the types of handles. */
#define KEYVAL_CREATION(name, symbol)                                                              \
    EXPORTED int create_##name##_keyval(adapted_function *, adapted_function *,                    \
                                        adapted_function *, adapted_function *, void *,            \
                                        int *) __asm__(symbol);                                    \
    int create_##name##_keyval(adapted_function *c_copy, adapted_function *c_delete,               \
                               adapted_function *copy, adapted_function *discard, void *state,     \
                               int *keyval) {                                                      \
        return create_keyval<MPI::name>({c_copy, copy}, {c_delete, discard}, state, keyval);       \
    }
KEYVAL_CREATION(Comm, "_ZN3MPI4Comm16do_create_keyvalEPFiP19ompi_communicator_tiPvS3_S3_PiE"
                      "PFiS2_iS3_S3_EPFiRKS0_iS3_S3_S3_RbEPFiRS0_iS3_S3_ES3_Ri")
KEYVAL_CREATION(Datatype, "_ZN3MPI8Datatype16do_create_keyvalEPFiP15ompi_datatype_tiPvS3_S3_PiE"
                          "PFiS2_iS3_S3_EPFiRKS0_iS3_PKvS3_RbEPFiRS0_iS3_S3_ES3_Ri")
KEYVAL_CREATION(Win, "_ZN3MPI3Win16do_create_keyvalEPFiP10ompi_win_tiPvS3_S3_PiE"
                     "PFiS2_iS3_S3_EPFiRKS0_iS3_S3_S3_RbEPFiRS0_iS3_S3_ES3_Ri")

extern "C" {
/* Op::Init creates an operation with this function, and replaces it at once with the next. */
EXPORTED void ompi_mpi_cxx_op_intercept() {}

EXPORTED void ompi_op_set_cxx_callback(MPI_Op op, MPI_User_function *function) {
    adapt_op(op, function);
}

EXPORTED int ompi_mpi_cxx_grequest_query_fn_intercept(void *record, MPI_Status *status) {
    return query_generalised(record, status);
}

EXPORTED int ompi_mpi_cxx_grequest_free_fn_intercept(void *record) {
    return release_generalised(record);
}

EXPORTED int ompi_mpi_cxx_grequest_cancel_fn_intercept(void *record, int complete) {
    return cancel_generalised(record, complete);
}
}
