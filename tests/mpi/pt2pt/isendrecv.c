/* The nonblocking forms of a combined send and receive.
 * Ranks: 1 3
 * ABIs: standard mpich */
#include "message.h"

int main(void) {
    check_start();
    int next = (world_rank + 1) % world_size, previous = (world_rank + world_size - 1) % world_size;
    for (int i = 0; i < COUNT_OF(typical_sizes); i++) {
        int size = typical_sizes[i];
        check_case("%d bytes", size);
        struct payload out = payload_of(size, world_rank), in = payload_new(size);
        struct payload both = payload_of(size, 100 + world_rank);
        MPI_Request requests[2];
        MPI_Status statuses[2];
        MPI_Isendrecv(out.bytes, size, MPI_BYTE, next, 1, in.bytes, size, MPI_BYTE, MPI_ANY_SOURCE,
                      1, MPI_COMM_WORLD, &requests[0]);
        MPI_Isendrecv_replace(both.bytes, size, MPI_BYTE, previous, 2, next, 2, MPI_COMM_WORLD,
                              &requests[1]);
        MPI_Waitall(2, requests, statuses);
        CHECK_PAYLOAD(in, size, previous);
        CHECK_PAYLOAD(both, size, 100 + next);
        CHECK_STATUS(statuses[0], previous, 1, size);
        CHECK_STATUS(statuses[1], next, 2, size);
        payload_free(out);
        payload_free(in);
        payload_free(both);
    }
    return check_finish();
}
