/* overlap FILE: rank 0 starts a synchronous receive and an allreduce, and then makes no MPI call
 * until rank 1 has finished its side of both and made the file. So it needs a progress thread. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

enum { COUNT = 1 << 18 };

static int values[COUNT];

int main(int argc, char **argv) {
    int rank = 0, value = 7;
    MPI_Request requests[2];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    values[COUNT - 1] = 1 + rank;
    MPI_Iallreduce(MPI_IN_PLACE, values, COUNT, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &requests[0]);
    if (rank == 0) {
        value = 0;
        MPI_Irecv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &requests[1]);
        while (access(argv[1], F_OK) != 0)
            usleep(1000);
    } else {
        MPI_Issend(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &requests[1]);
    }
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    FILE *file = fopen(argv[1], "w");
    if (file)
        fclose(file);
    printf("%d %d\n", value, values[COUNT - 1]);
    return MPI_Finalize();
}
