/* mistake NAME: makes one mistake under the default error handler; rank 1 does, where it can. */
#include <mpi.h>
#include <string.h>
#include <sys/mman.h>

static void make(const char *mistake) {
    int data[2] = {0};
    MPI_Request requests[2];
    if (!strcmp(mistake, "rank"))
        MPI_Send(data, 1, MPI_INT, 7, 0, MPI_COMM_WORLD);
    if (!strcmp(mistake, "swapped"))
        MPI_Barrier((MPI_Comm)MPI_INT);
    if (!strcmp(mistake, "abort"))
        MPI_Abort(MPI_COMM_WORLD, 256);
    if (!strcmp(mistake, "unreadable"))
        MPI_Send(mmap(NULL, 60000, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 60000, MPI_BYTE,
                 0, 0, MPI_COMM_WORLD);
    if (!strcmp(mistake, "truncated")) {
        MPI_Irecv(data, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[0]);
        MPI_Irecv(data, 1, MPI_INT, 0, 1, MPI_COMM_SELF, &requests[1]); /* never matched */
        MPI_Send((int[]){1, 2}, 2, MPI_INT, 0, 0, MPI_COMM_SELF);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
}

int main(int argc, char **argv) {
    const char *mistake = argv[argc - 1];
    int rank = 0;
    if (!strcmp(mistake, "level"))
        MPI_Init_thread(NULL, NULL, 77, &rank);
    if (strcmp(mistake, "early") != 0)
        MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 1)
        make(mistake);
    MPI_Finalize();
    if (!strcmp(mistake, "late"))
        MPI_Barrier(MPI_COMM_WORLD);
    return 0;
}
