/* symbols.c - the objects and callbacks that Open MPI's mpi.h refers to, and its Fortran handles.
 *
 * The loader may move an object into the executable, so each keeps its size and is reached only
 * through its exported symbol. Only the addresses matter: nothing reads or writes the bytes. */
#include "api/handles.h"

#define DEFINE_OBJECT(symbol, size)                                                                \
    EXPORTED struct symbol##_object { _Alignas(32) char bytes[size]; } symbol;
ABI_OBJECTS(DEFINE_OBJECT)
DEFINE_OBJECT(ompi_mpi_ldblcplex, 512) /* declared by mpi.h, but no constant names it */

EXPORTED MPI_F08_status mpi_fortran_status_ignore_, mpi_fortran_statuses_ignore_;
MPI_F08_status *MPI_F08_STATUS_IGNORE = &mpi_fortran_status_ignore_;
MPI_F08_status *MPI_F08_STATUSES_IGNORE = &mpi_fortran_statuses_ignore_;
MPI_Fint *MPI_F_STATUS_IGNORE = &mpi_fortran_status_ignore_.MPI_SOURCE;
MPI_Fint *MPI_F_STATUSES_IGNORE = &mpi_fortran_statuses_ignore_.MPI_SOURCE;

#define DEFINE_CALLBACKS(prefix, type)                                                             \
    int prefix##_DUP_FN(type owner, int key, void *state, void *value, void *copy, int *keep) {    \
        (void)owner, (void)key, (void)state;                                                       \
        return abi_keep_attribute(value, copy, keep);                                              \
    }                                                                                              \
    int prefix##_NULL_COPY_FN(type owner, int key, void *state, void *value, void *copy,           \
                              int *keep) {                                                         \
        (void)owner, (void)key, (void)state, (void)value, (void)copy;                              \
        *keep = 0;                                                                                 \
        return MPI_SUCCESS;                                                                        \
    }                                                                                              \
    int prefix##_NULL_DELETE_FN(type owner, int key, void *value, void *state) {                   \
        (void)owner, (void)key, (void)value, (void)state;                                          \
        return MPI_SUCCESS;                                                                        \
    }
DEFINE_CALLBACKS(OMPI_C_MPI, MPI_Comm)
DEFINE_CALLBACKS(OMPI_C_MPI_COMM, MPI_Comm)
DEFINE_CALLBACKS(OMPI_C_MPI_TYPE, MPI_Datatype)
DEFINE_CALLBACKS(OMPI_C_MPI_WIN, MPI_Win)

enum { FORTRAN_HANDLE_LIMIT = 128 }; /* above the integer of every predefined handle */

int abi_handle_to_integer(uint64_t bits) {
    if (bits & ABI_HANDLE_MARK)
        return (int)bits;
#define MATCH(kind, handle, integer)                                                               \
    if (bits == HANDLE_BITS(handle))                                                               \
        return integer;
    ABI_FORTRAN_HANDLES(MATCH)
    return -1;
}

uint64_t abi_handle_from_integer(int kind, int integer) {
    if ((unsigned)integer >= FORTRAN_HANDLE_LIMIT)
        return ABI_HANDLE_MARK | (uint32_t)integer;
    switch (kind * FORTRAN_HANDLE_LIMIT + integer) {
#define CASE(handle_kind, handle, value)                                                           \
    case (handle_kind)*FORTRAN_HANDLE_LIMIT + (value):                                             \
        return HANDLE_BITS(handle);
        ABI_FORTRAN_HANDLES(CASE)
    default:
        return 0;
    }
}
