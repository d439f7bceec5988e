/* conversions.h - the MPI 5.0 standard ABI; see api/abi/abi.h. */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <string.h>

#define ABI_TITLE "standard"
#define ABI_HANDLE_MARK UINT64_C(0)
#define ABI_FORGIVES_ALIASING false
#define ABI_FORGIVES_BYTE_ARITHMETIC false
#define ABI_FORGIVES_FILETYPES false

enum { STATUS_LENGTH_WORD = 0, STATUS_CANCELLED_WORD = 2 };

static inline int64_t status_length(const MPI_Status *status) {
    int64_t length;
    memcpy(&length, &status->MPI_internal[STATUS_LENGTH_WORD], sizeof length);
    return length;
}

static inline bool status_is_cancelled(const MPI_Status *status) {
    return status->MPI_internal[STATUS_CANCELLED_WORD];
}

static inline void status_set_hidden(MPI_Status *status, int64_t length, bool cancelled) {
    memcpy(&status->MPI_internal[STATUS_LENGTH_WORD], &length, sizeof length);
    status->MPI_internal[STATUS_CANCELLED_WORD] = cancelled;
}
