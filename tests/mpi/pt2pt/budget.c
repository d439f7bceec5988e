/* A flood of payload past the receiver's budget stays with its senders. The receiver can still
 * take the messages in any order, and gets its budget back.
 * Ranks: 2 3 */
#include <sys/resource.h>

#include "message.h"

enum { COUNT = 2000, SIZE = 60000, SEED = 1 };

static long peak_bytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss * 1024;
}

static void flood(void) {
    static MPI_Request requests[COUNT];
    struct payload out = payload_of(SIZE, SEED);
    for (int tag = 0; tag < COUNT; tag++)
        MPI_Isend(out.bytes, SIZE, MPI_BYTE, 0, tag, MPI_COMM_WORLD, &requests[tag]);
    MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
    payload_free(out);
}

static void receive_backwards(int sender) {
    struct payload in = payload_new(SIZE);
    for (int tag = COUNT - 1; tag >= 0; tag--) {
        memset(in.bytes, 0, SIZE);
        MPI_Recv(in.bytes, SIZE, MPI_BYTE, sender, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK_PAYLOAD(in, SIZE, SEED);
    }
    payload_free(in);
}

int main(void) {
    setenv("MUSTER_UNEXPECTED_LIMIT", "2M", 1);
    check_start();
    long before = peak_bytes();
    if (world_rank > 0)
        flood();
    for (int sender = 1; world_rank == 0 && sender < world_size; sender++)
        receive_backwards(sender);
    CHECK(peak_bytes() - before < (long)COUNT * SIZE / 2);

    MPI_Barrier(MPI_COMM_WORLD);
    meet_partner();
    send_pattern(SIZE, partner(), 0);
    receive_pattern(SIZE, partner(), 0);
    return check_finish();
}
