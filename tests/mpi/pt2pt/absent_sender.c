/* A message is delivered while its sender computes outside MPI: a burst of small ones always, and
 * a large one where the receiver may read the sender's memory.
 * Ranks: 2 */
#include <sys/uio.h>
#include <unistd.h>

#include "message.h"

enum { PATIENCE_MILLISECONDS = 30000, BURST = 5 };

static int can_read_sender(void) {
    struct {
        long process;
        void *address;
    } sender = {getpid(), &world_size};
    MPI_Bcast(&sender, sizeof sender, MPI_BYTE, 0, MPI_COMM_WORLD);
    int copy = 0;
    struct iovec here = {&copy, sizeof copy}, there = {sender.address, sizeof copy};
    int can = process_vm_readv((pid_t)sender.process, &here, 1, &there, 1, 0) == sizeof copy;
    MPI_Bcast(&can, 1, MPI_INT, 1, MPI_COMM_WORLD);
    return can;
}

/* The receiver says through a file that it has everything. */
static void deliver(int size, int count) {
    check_case("%d messages of %d bytes", count, size);
    struct transfer sends[BURST];
    if (is_receiver()) {
        for (int tag = 0; tag < count; tag++)
            receive_pattern(size, 0, tag);
        FILE *file = fopen("received", "w");
        CHECK(file && fclose(file) == 0);
    } else {
        for (int tag = 0; tag < count; tag++)
            sends[tag] = start_send(size, 1, tag);
        for (int waited = 0; unlink("received") != 0; waited++) {
            CHECK(waited < PATIENCE_MILLISECONDS);
            usleep(1000);
        }
        for (int tag = 0; tag < count; tag++)
            finish(sends[tag]);
    }
    meet_partner();
}

int main(void) {
    check_start();
    meet_partner();
    deliver(8, 1);
    deliver(8, BURST);
    const char *network = getenv("MUSTER_NET");
    if (can_read_sender() && !(network && strcmp(network, "tcp") == 0)) {
        deliver(100000, 1);
        deliver(100000, BURST);
        deliver(8 << 20, 1);
    }
    return check_finish();
}
