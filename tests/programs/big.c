/* On two ranks and 5 GB of memory: broadcasts 300,000,000 doubles, then sends more than 2 GiB of
 * them as bytes. Rank 1 checks both, and prints "last 299999999 count 2147483656".
 * Flags: -O2 */
#include "check.h"

static const MPI_Count elements = 300000000, bytes = 2147483656;

static void check_and_clear(double *data, MPI_Count count) {
    for (MPI_Count i = 0; i < count; i++) {
        CHECK(data[i] == (double)i);
        data[i] = -1;
    }
}

int main(void) {
    check_start();
    double *data = check_allocate(elements, sizeof *data);
    for (MPI_Count i = 0; world_rank == 0 && i < elements; i++)
        data[i] = (double)i;
    MPI_Bcast(data, (int)elements, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    if (world_rank == 0) {
        MPI_Send_c(data, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    } else {
        double last = data[elements - 1];
        check_and_clear(data, elements);
        MPI_Status status;
        MPI_Count count = 0, received = bytes / (MPI_Count)sizeof *data;
        int small_count = 0;
        MPI_Recv_c(data, bytes + 800, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &status);
        CHECK(data[received] == -1);
        check_and_clear(data, received);
        MPI_Get_count(&status, MPI_BYTE, &small_count);
        CHECK_EQUAL(small_count, MPI_UNDEFINED);
        MPI_Get_count_c(&status, MPI_BYTE, &count);
        printf("last %.0f count %lld\n", last, (long long)count);
    }
    free(data);
    return check_finish();
}
