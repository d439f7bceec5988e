/* Traffic that a profile can be checked against: each rank sends 3 messages of 1000 bytes to the
 * next, two of them through a persistent request, and the last rank alone then sleeps. It counts
 * its own calls of MPI_Barrier, as a PMPI tool would. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

static int barriers;

int MPI_Barrier(MPI_Comm comm) {
    barriers++;
    return PMPI_Barrier(comm);
}

int main(void) {
    static char in[1000], out[1000];
    int rank, size;
    MPI_Request requests[2];
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    MPI_Sendrecv(out, 250, MPI_INT, next, 0, in, 250, MPI_INT, previous, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Send_init(out, 1000, MPI_CHAR, next, 1, MPI_COMM_WORLD, &requests[0]);
    MPI_Recv_init(in, 1000, MPI_CHAR, previous, 1, MPI_COMM_WORLD, &requests[1]);
    for (int i = 0; i < 2; i++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Reduce(out, in, 5, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == size - 1)
        usleep(300000);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("the tool saw %d barrier\n", barriers);
    return MPI_Finalize();
}
