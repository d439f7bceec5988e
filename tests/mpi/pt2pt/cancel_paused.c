/* The wait for a cancelled send returns with no receive, even if the receiver runs out of room for
 * unexpected messages while the send is still queued.
 * Ranks: 2 */
#include "absence.h"
#include "message.h"

enum { COUNT = 15, SIZE = 60000 }; /* more than can leave at once, less than a sender's allowance */

static int send_and_cancel_the_last(struct payload out, MPI_Request *requests) {
    MPI_Status status;
    int cancelled = 0;
    for (int tag = 0; tag < COUNT; tag++)
        MPI_Isend(out.bytes, SIZE, MPI_BYTE, 1, tag, MPI_COMM_WORLD, &requests[tag]);
    MPI_Cancel(&requests[COUNT - 1]);
    raise_flag("queued");
    await_flag("paused");
    MPI_Wait(&requests[COUNT - 1], &status);
    MPI_Test_cancelled(&status, &cancelled);
    return cancelled;
}

int main(void) {
    setenv("MUSTER_UNEXPECTED_LIMIT", "1K", 1);
    check_start();
    struct payload data = world_rank == 0 ? payload_of(SIZE, 1) : payload_new(SIZE);
    MPI_Request requests[COUNT];
    int cancelled = 0;
    meet_partner();
    if (world_rank == 0) {
        await_flag("away");
        cancelled = send_and_cancel_the_last(data, requests);
    } else {
        raise_flag("away");
        await_flag("queued");
        MPI_Iprobe(0, 0, MPI_COMM_WORLD, &(int){0}, MPI_STATUS_IGNORE);
        raise_flag("paused");
    }
    MPI_Bcast(&cancelled, 1, MPI_INT, 0, MPI_COMM_WORLD);
    for (int tag = 0; world_rank == 1 && tag < COUNT - cancelled; tag++) {
        MPI_Recv(data.bytes, SIZE, MPI_BYTE, 0, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK_PAYLOAD(data, SIZE, 1);
    }
    if (world_rank == 0)
        MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
    payload_free(data);
    return check_finish();
}
