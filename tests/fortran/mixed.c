/* The C half of mixed.F90. It counts a call of Fortran's, as a profiling tool would. */
#include <mpi.h>
#include <stdbool.h>

static int exchanges;

int MPI_Sendrecv(const void *out, int sent, MPI_Datatype out_type, int to, int out_tag, void *in,
                 int room, MPI_Datatype in_type, int from, int in_tag, MPI_Comm comm,
                 MPI_Status *status) {
    exchanges++;
    return PMPI_Sendrecv(out, sent, out_type, to, out_tag, in, room, in_type, from, in_tag, comm,
                         status);
}

bool agrees_in_c(const MPI_Fint *handle, const MPI_F08_status *given, const MPI_F08_status *ignored,
                 const int *integer_key, const int *address_key) {
    MPI_Comm comm = MPI_Comm_f2c(*handle);
    MPI_Status status;
    int count = 0, found = 0, *integer = NULL;
    MPI_Aint *address = NULL;
    MPI_Status_f082c(given, &status);
    MPI_Get_count(&status, MPI_INTEGER, &count);
    MPI_Comm_get_attr(comm, *integer_key, (void *)&integer, &found);
    MPI_Comm_get_attr(comm, *address_key, (void *)&address, &found);
    bool agrees = comm == MPI_COMM_SELF && count == 3 && ignored == MPI_F08_STATUS_IGNORE &&
                  *integer == -7 && *address == (MPI_Aint)1 << 33 && exchanges == 1;
    MPI_Comm_set_attr(comm, *address_key, (void *)42);
    return agrees;
}
