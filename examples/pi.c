/* Computes pi as the area under 4 / (1 + x * x) from 0 to 1. Each rank adds up its share of the
 * strips, and a reduction adds up the shares.
 *   mpicc -O2 pi.c -o pi && mpiexec -n 4 ./pi */
#include <mpi.h>
#include <stdio.h>

enum { STRIPS = 10000000 };

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    double share = 0, pi = 0;
    for (int strip = rank; strip < STRIPS; strip += size) {
        double x = (strip + 0.5) / STRIPS;
        share += 4 / (1 + x * x) / STRIPS;
    }
    printf("rank %d of %d adds %.10f\n", rank, size, share);

    MPI_Reduce(&share, &pi, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("pi is %.10f\n", pi);
    MPI_Finalize();
    return 0;
}
