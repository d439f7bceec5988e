/* fabric_main SIZE TRIPS: what fi_pingpong does, in MPI. It prints half of a round trip, in
 * seconds. Like that program, it sends from one buffer, receives into another and reads neither. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "clock.h"

static void play(int rank, const char *out, char *in, int size, int trips) {
    for (int trip = 0; trip < trips; trip++) {
        if (rank == 0)
            MPI_Send(out, size, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
        MPI_Recv(in, size, MPI_BYTE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank == 1)
            MPI_Send(out, size, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv) {
    int rank;
    if (argc != 3)
        return 2;
    int size = (int)strtol(argv[1], NULL, 10), trips = (int)strtol(argv[2], NULL, 10);
    char *memory = memset(malloc(2 * (size_t)size + 1), 1, 2 * (size_t)size + 1);
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    play(rank, memory, memory + size, size, 1 + trips / 10);
    double start = seconds_now();
    play(rank, memory, memory + size, size, trips);
    if (rank == 0)
        printf("%g\n", (seconds_now() - start) / trips / 2);
    free(memory);
    return MPI_Finalize();
}
