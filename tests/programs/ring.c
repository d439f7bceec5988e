/* Passes a patterned 1 MiB buffer to the next rank, checks what came from the previous one, sums
 * the ranks, and prints "rank R of N sum S on HOST". */
#include <mpi.h>
#include <stdio.h>

enum { WORDS = (1 << 20) / sizeof(unsigned) };

static unsigned outgoing[WORDS], incoming[WORDS];

static unsigned pattern(int rank, unsigned index) {
    return index * 2654435761U + (unsigned)rank;
}

int main(int argc, char **argv) {
    int rank = 0, size = 0, sum = 0, length = 0;
    char host[MPI_MAX_PROCESSOR_NAME];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Get_processor_name(host, &length);

    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    for (unsigned i = 0; i < WORDS; i++)
        outgoing[i] = pattern(rank, i);
    MPI_Sendrecv(outgoing, WORDS, MPI_UNSIGNED, next, 0, incoming, WORDS, MPI_UNSIGNED, previous, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (unsigned i = 0; i < WORDS; i++)
        if (incoming[i] != pattern(previous, i)) {
            fprintf(stderr, "ring: rank %d received a wrong word at %u\n", rank, i);
            return MPI_Abort(MPI_COMM_WORLD, 1);
        }

    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("rank %d of %d sum %d on %s\n", rank, size, sum, host);
    return MPI_Finalize();
}
