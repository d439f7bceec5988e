/* sentinels.h - MPI_IN_PLACE and its like. In Fortran each is a variable, known by its address.
 * The program holds its own copy of these symbols, which the loader puts in place of ours. */
#pragma once

#include "api/abi/abi.h"

#pragma GCC visibility push(default)
#ifdef ABI_MPICH
/* X(type, symbol, length): the common blocks of mpif.h, then the variables of mpi_f08. */
#define F08_SENTINEL(name) __mpi_f08_link_constants_MOD_mpi_##name
#define SENTINELS(X)                                                                               \
    X(int, mpipriv1_, 7)                                                                           \
    X(int, mpipriv2_, 6)                                                                           \
    X(char, mpiprivc_, 2)                                                                          \
    X(int, mpifcmb5_, 1)                                                                           \
    X(int, mpifcmb9_, 1)                                                                           \
    X(int, mpifcmba_, 1)                                                                           \
    X(int, MPIR_F08_MPI_BOTTOM, 1)                                                                 \
    X(int, MPIR_F08_MPI_IN_PLACE, 1)                                                               \
    X(char, F08_SENTINEL(argv_null), 1)                                                            \
    X(char, F08_SENTINEL(argvs_null), 1)                                                           \
    X(int, F08_SENTINEL(buffer_automatic), 1)                                                      \
    X(int, F08_SENTINEL(errcodes_ignore), 1)                                                       \
    X(int, F08_SENTINEL(unweighted), 1)                                                            \
    X(int, F08_SENTINEL(weights_empty), 1)
extern int MPIR_F08_MPI_STATUS_IGNORE_OBJ[], MPIR_F08_MPI_STATUSES_IGNORE_OBJ[];

#define PLACES_bottom mpipriv1_, MPIR_F08_MPI_BOTTOM
#define PLACES_in_place mpipriv1_ + 1, MPIR_F08_MPI_IN_PLACE
#define PLACES_status_ignore mpipriv1_ + 2, MPIR_F08_MPI_STATUS_IGNORE_OBJ
#define PLACES_statuses_ignore mpipriv2_, MPIR_F08_MPI_STATUSES_IGNORE_OBJ
#define PLACES_errcodes_ignore mpipriv2_ + 5, F08_SENTINEL(errcodes_ignore)
#define PLACES_argvs_null mpiprivc_, F08_SENTINEL(argvs_null)
#define PLACES_argv_null mpiprivc_ + 1, F08_SENTINEL(argv_null)
#define PLACES_unweighted mpifcmb5_, F08_SENTINEL(unweighted)
#define PLACES_weights_empty mpifcmb9_, F08_SENTINEL(weights_empty)
#define PLACES_buffer_automatic mpifcmba_, F08_SENTINEL(buffer_automatic)
#define IS_SENTINEL(address, name) is_either(address, PLACES_##name)

static inline bool is_either(const void *address, const void *first, const void *second) {
    return address == first || address == second;
}
#else
#define SENTINELS(X)                                                                               \
    X(int, mpi_fortran_bottom_, 1)                                                                 \
    X(int, mpi_fortran_in_place_, 1)                                                               \
    X(int, mpi_fortran_errcodes_ignore_, 1)                                                        \
    X(char, mpi_fortran_argvs_null_, 1)                                                            \
    X(char, mpi_fortran_argv_null_, 1)                                                             \
    X(int, mpi_fortran_unweighted_, 1)                                                             \
    X(int, mpi_fortran_weights_empty_, 1)                                                          \
    X(int, mpi_fortran_buffer_automatic_, 1)
#ifdef ABI_OMPI /* these are in its C library */
extern int mpi_fortran_status_ignore_[], mpi_fortran_statuses_ignore_[];
#endif

#define IS_SENTINEL(address, name) ((const void *)(address) == mpi_fortran_##name##_)
#endif

#define DECLARE_SENTINEL(type, symbol, length) extern type symbol[length];
SENTINELS(DECLARE_SENTINEL)
#pragma GCC visibility pop

static inline void *take_buffer(void *buffer) {
    return IS_SENTINEL(buffer, in_place) ? MPI_IN_PLACE
           : IS_SENTINEL(buffer, bottom) ? MPI_BOTTOM
                                         : buffer;
}

static inline void *take_attached_buffer(void *buffer) {
    return IS_SENTINEL(buffer, buffer_automatic) ? MPI_BUFFER_AUTOMATIC : buffer;
}

/* A status has the same bytes in both languages. Programs mix the two sentinels up. */
static inline MPI_Status *take_status(void *status) {
    bool ignored = IS_SENTINEL(status, status_ignore) || IS_SENTINEL(status, statuses_ignore);
    return ignored ? MPI_STATUS_IGNORE : status;
}

static inline int *take_weights(int *weights) {
    return IS_SENTINEL(weights, unweighted)      ? MPI_UNWEIGHTED
           : IS_SENTINEL(weights, weights_empty) ? MPI_WEIGHTS_EMPTY
                                                 : weights;
}

static inline int *take_error_codes(int *codes) {
    return IS_SENTINEL(codes, errcodes_ignore) ? MPI_ERRCODES_IGNORE : codes;
}
