/* Once a partitioned send has completed, all of it arrives although its sender stays outside MPI.
 * Its runs are short, and far more than a receiver that starts late has room for.
 * Ranks: 2 */
#include "absence.h"

enum { PARTS = 4000, PER_PART = 200, TOTAL = PARTS * PER_PART, TAG = 1 };

static void send_and_leave(int *data) {
    MPI_Request request;
    for (int i = 0; i < TOTAL; i++)
        data[i] = i;
    MPI_Psend_init(data, PARTS, PER_PART, MPI_INT, 1, TAG, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    for (int first = 0; first < 2; first++)
        for (int part = first; part < PARTS; part += 2)
            MPI_Pready(part, request);
    raise_flag("ready");
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    await_flag("received");
    MPI_Request_free(&request);
}

static void receive_late(int *data) {
    MPI_Request request;
    await_flag("ready");
    MPI_Precv_init(data, PARTS, PER_PART, MPI_INT, 0, TAG, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    raise_flag("received");
    for (int i = 0; i < TOTAL; i++)
        CHECK_EQUAL(data[i], i);
    MPI_Request_free(&request);
}

int main(void) {
    check_start();
    int *data = check_allocate(TOTAL, sizeof *data);
    if (world_rank == 0)
        send_and_leave(data);
    else
        receive_late(data);
    free(data);
    return check_finish();
}
