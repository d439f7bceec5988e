/* conversions.h - the ABI of MPICH, Intel MPI and MVAPICH; see api/abi/abi.h. */
#pragma once

#include <mpi.h>
#include <stdbool.h>

#define ABI_TITLE "MPICH"
/* The top two bits of an int, which no predefined handle has both of. */
#define ABI_HANDLE_MARK ((uint64_t)-INT64_C(0x40000000))
#define ABI_FORGIVES_ALIASING false
#define ABI_FORGIVES_BYTE_ARITHMETIC false
#define ABI_FORGIVES_FILETYPES false

#define MPIX_TYPECLASS_LOGICAL 4

static inline int64_t status_length(const MPI_Status *status) {
    uint64_t high = (uint32_t)status->count_hi_and_cancelled >> 1;
    return (int64_t)(high << 32 | (uint32_t)status->count_lo);
}

static inline bool status_is_cancelled(const MPI_Status *status) {
    return status->count_hi_and_cancelled & 1;
}

static inline void status_set_hidden(MPI_Status *status, int64_t length, bool cancelled) {
    status->count_lo = (int)length;
    status->count_hi_and_cancelled = (int)((uint64_t)length >> 32 << 1 | cancelled);
}
