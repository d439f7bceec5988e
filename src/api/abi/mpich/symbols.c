/* symbols.c - the variables and callbacks that MPICH's mpi.h refers to. */
#include "api/abi/abi.h"

static int unweighted, weights_empty, all_handles;

int *const MPI_UNWEIGHTED = &unweighted;
int *const MPI_WEIGHTS_EMPTY = &weights_empty;
MPI_T_pvar_handle const MPI_T_PVAR_ALL_HANDLES = (MPI_T_pvar_handle)&all_handles;

/* A Fortran library points these at its own sentinels. */
MPI_Fint *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;

EXPORTED MPI_F08_status MPIR_F08_MPI_STATUS_IGNORE_OBJ, MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
MPI_F08_status *MPI_F08_STATUS_IGNORE = &MPIR_F08_MPI_STATUS_IGNORE_OBJ;
MPI_F08_status *MPI_F08_STATUSES_IGNORE = &MPIR_F08_MPI_STATUSES_IGNORE_OBJ;

int MPIR_Dup_fn(int owner, int keyval, void *extra_state, void *value, void *copy, int *keep) {
    (void)owner, (void)keyval, (void)extra_state;
    return abi_keep_attribute(value, copy, keep);
}
