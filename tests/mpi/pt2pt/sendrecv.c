/* A combined send and receive shifts data round a ring, and along a line with open ends.
 * Ranks: 1 2 5 */
#include "message.h"

static void shift(int size, int next, int previous) {
    check_case("%d bytes to %d", size, next);
    int silent = previous == MPI_PROC_NULL, length = silent ? 0 : size;
    struct payload out = payload_of(size, world_rank), in = payload_new(size);
    MPI_Status status;
    MPI_Sendrecv(out.bytes, size, MPI_BYTE, next, 1, in.bytes, size, MPI_BYTE, previous,
                 MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    CHECK_STATUS(status, previous, silent ? MPI_ANY_TAG : 1, length);
    CHECK_PAYLOAD(in, length, previous);

    MPI_Sendrecv_replace(out.bytes, size, MPI_BYTE, next, 2, previous, 2, MPI_COMM_WORLD, &status);
    CHECK_STATUS(status, previous, silent ? MPI_ANY_TAG : 2, length);
    CHECK_PAYLOAD(out, size, silent ? world_rank : previous);
    payload_free(out);
    payload_free(in);
}

static void test_null_process(void) {
    check_case("MPI_PROC_NULL");
    int value = 7;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Ssend(&value, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    MPI_Recv(&value, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, statuses);
    CHECK_STATUS(statuses[0], MPI_PROC_NULL, MPI_ANY_TAG, 0);
    MPI_Irecv(&value, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Issend(&value, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, statuses);
    CHECK_STATUS(statuses[0], MPI_PROC_NULL, MPI_ANY_TAG, 0);
    CHECK_EQUAL(value, 7);
}

int main(void) {
    check_start();
    int next = (world_rank + 1) % world_size, previous = (world_rank + world_size - 1) % world_size;
    for (int i = 0; i < COUNT_OF(typical_sizes); i++) {
        shift(typical_sizes[i], next, previous);
        shift(typical_sizes[i], next ? next : MPI_PROC_NULL, world_rank ? previous : MPI_PROC_NULL);
    }
    test_null_process();
    return check_finish();
}
