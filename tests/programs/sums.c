/* Sums the ranks 10,000 times, checks each result, and prints "sum S" from rank 0. */
#include "check.h"

int main(void) {
    check_start();
    int sum = 0;
    for (int i = 0; i < 10000; i++) {
        MPI_Allreduce(&world_rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        CHECK_EQUAL(sum, world_size * (world_size - 1) / 2);
    }
    if (world_rank == 0)
        printf("sum %d\n", sum);
    return check_finish();
}
