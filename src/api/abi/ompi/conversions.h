/* conversions.h - the ABI of Open MPI 4 and 5; see api/abi/abi.h. */
#pragma once

#include <mpi.h>
#include <stdbool.h>

#define ABI_TITLE "Open MPI"
/* Predefined handles are addresses, and no address has this bit. */
#define ABI_HANDLE_MARK (UINT64_C(1) << 62)
/* Open MPI lets most such calls pass, so programs that were only ever run on it make them. */
#define ABI_FORGIVES_ALIASING true
#define ABI_FORGIVES_BYTE_ARITHMETIC true
#define ABI_FORGIVES_FILETYPES true

/* What Open MPI has no value for. */
#define MPI_BUFFER_AUTOMATIC ((void *)4)
#define MPI_COMBINER_VALUE_INDEX 19
#define MPI_COMM_TYPE_RESOURCE_GUIDED 14
#define MPI_ERR_ABI MPI_ERR_OTHER
#define MPI_ERR_ERRHANDLER MPI_ERR_ARG
#define MPI_T_CB_REQUIRE_NONE 0
#define MPI_T_CB_REQUIRE_MPI_RESTRICTED 1
#define MPI_T_CB_REQUIRE_THREAD_SAFE 2
#define MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE 3
#define MPI_T_SOURCE_UNORDERED 1
#define MPIX_TYPECLASS_LOGICAL 4

static inline int64_t status_length(const MPI_Status *status) {
    return (int64_t)status->length;
}

static inline bool status_is_cancelled(const MPI_Status *status) {
    return status->cancelled;
}

static inline void status_set_hidden(MPI_Status *status, int64_t length, bool cancelled) {
    status->length = (size_t)length;
    status->cancelled = cancelled;
}

int abi_handle_to_integer(uint64_t bits);
uint64_t abi_handle_from_integer(int kind, int integer);
