/* Sends of up to 64 KiB need no receive to complete, and floods lose nothing and never deadlock.
 * Ranks: 1 2 8 */
#include "message.h"

/* Wrong by the standard, but real programs do it. */
static void test_everyone_sends_before_receiving(int size, int count) {
    check_case("%d sends of %d bytes to each rank", count, size);
    for (int i = 0; i < count; i++)
        for (int peer = 0; peer < world_size; peer++)
            send_pattern(size, peer, i);
    for (int i = count - 1; i >= 0; i--)
        for (int peer = 0; peer < world_size; peer++)
            receive_pattern(size, peer, i);
}

static void test_many_requests_at_once(void) {
    enum { COUNT = 50000 };
    static MPI_Request requests[COUNT];
    static int numbers[COUNT];
    check_case("many requests");
    for (int i = 0; i < COUNT; i++) {
        numbers[i] = i;
        MPI_Isend(&numbers[i], 1, MPI_INT, (world_rank + 1) % world_size, 0, MPI_COMM_WORLD,
                  &requests[i]);
    }
    for (int i = 0; i < COUNT; i++) {
        int number = -1;
        MPI_Recv(&number, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK_EQUAL(number, i);
    }
    MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
}

static void test_many_large_transfers_at_once(void) {
    enum { EACH = 4, SIZE = 200000 };
    check_case("large transfers between all ranks");
    int count = 0;
    struct transfer *transfers = check_allocate((size_t)2 * EACH * world_size, sizeof *transfers);
    for (int i = 0; i < EACH; i++)
        for (int peer = 0; peer < world_size; peer++) {
            transfers[count++] = start_send(SIZE + i, peer, i);
            transfers[count++] = start_receive(SIZE + EACH - 1 - i, peer, EACH - 1 - i);
        }
    while (count > 0)
        finish(transfers[--count]);
    free(transfers);
}

int main(void) {
    check_start();
    test_everyone_sends_before_receiving(4, 2000);
    test_everyone_sends_before_receiving(3000, 100);
    test_everyone_sends_before_receiving(64 << 10, 10);
    test_many_requests_at_once();
    MPI_Barrier(MPI_COMM_WORLD);
    test_many_large_transfers_at_once();
    return check_finish();
}
