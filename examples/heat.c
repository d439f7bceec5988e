/* Heat spreads along a rod that is held at 100 degrees at one end and at 0 at the other. Each rank
 * owns a stretch of it, and swaps its end cells with its neighbours at every step.
 *   mpicc -O2 heat.c -o heat && mpiexec -n 4 ./heat */
#include <mpi.h>
#include <stdio.h>

enum { CELLS = 60, STEPS = 2000 };

int main(int argc, char **argv) {
    int rank, size, left, right, periodic = 0;
    MPI_Comm rod;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Cart_create(MPI_COMM_WORLD, 1, &size, &periodic, 0, &rod);
    MPI_Comm_rank(rod, &rank);
    MPI_Cart_shift(rod, 0, 1, &left, &right); /* MPI_PROC_NULL beyond the ends */
    if (size > CELLS) {
        fprintf(stderr, "heat: use at most %d ranks\n", CELLS);
        return MPI_Abort(rod, 1);
    }

    /* Cells 1 to count are this rank's; 0 and count + 1 mirror its neighbours'. */
    int count = CELLS * (rank + 1) / size - CELLS * rank / size;
    double heat[CELLS + 2] = {rank == 0 ? 100 : 0};
    for (int step = 0; step < STEPS; step++) {
        MPI_Sendrecv(&heat[1], 1, MPI_DOUBLE, left, 0, &heat[count + 1], 1, MPI_DOUBLE, right, 0,
                     rod, MPI_STATUS_IGNORE);
        MPI_Sendrecv(&heat[count], 1, MPI_DOUBLE, right, 0, &heat[0], 1, MPI_DOUBLE, left, 0, rod,
                     MPI_STATUS_IGNORE);
        double before = heat[0];
        for (int i = 1; i <= count; i++) {
            double here = heat[i];
            heat[i] += (before - 2 * here + heat[i + 1]) / 4;
            before = here;
        }
    }

    double sum = 0;
    for (int i = 1; i <= count; i++)
        sum += heat[i];
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, rod);
    if (rank == 0)
        printf("after %d steps the rod averages %.4f degrees\n", STEPS, sum / CELLS);
    MPI_Comm_free(&rod);
    MPI_Finalize();
    return 0;
}
