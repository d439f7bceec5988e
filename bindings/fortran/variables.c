/* variables.c - the data behind sentinels.h and handles.h. */
#include "fortran/handles.h"
#include "fortran/sentinels.h"

/* The linker warns when a symbol is less aligned than a compiler's common block. */
#define DEFINE_SENTINEL(type, symbol, length) EXPORTED _Alignas(64) type symbol[length];
SENTINELS(DEFINE_SENTINEL)

#if defined(ABI_MPICH)
__attribute__((constructor)) static void show_sentinels_to_c(void) {
    MPI_F_STATUS_IGNORE = mpipriv1_ + 2;
    MPI_F_STATUSES_IGNORE = mpipriv2_;
}
#elif defined(ABI_OMPI)
#define PREDEFINED_HANDLE(kind, handle, integer) [kind][integer] = (handle),
void *const predefined_handles[HANDLE_KIND_COUNT][PREDEFINED_LIMIT] = {
    ABI_FORTRAN_HANDLES(PREDEFINED_HANDLE)};
#else
DEFINE_SENTINEL(int, mpi_fortran_status_ignore_, MPI_F_STATUS_SIZE)
DEFINE_SENTINEL(int, mpi_fortran_statuses_ignore_, MPI_F_STATUS_SIZE)
#endif
