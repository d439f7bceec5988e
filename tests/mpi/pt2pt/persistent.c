/* Persistent requests in every mode send what their buffer holds at each start.
 * Ranks: 1 2 3 */
#include "message.h"

typedef int make_send(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

static void test_restarts(make_send *make, int size) {
    struct payload out = payload_new(size), in = payload_new(size);
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Datatype byte;
    MPI_Type_dup(MPI_BYTE, &byte);
    MPI_Recv_init(in.bytes, size, byte, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[0]);
    make(out.bytes, size, byte, partner(), 9, MPI_COMM_WORLD, &requests[1]);
    MPI_Type_free(&byte); /* the requests keep it */

    for (int round = 0; round < 4; round++) {
        pattern_write(out.bytes, size, round);
        if (round % 2 && make != MPI_Rsend_init) {
            MPI_Startall(2, requests);
        } else {
            MPI_Start(&requests[0]);
            meet_partner();
            MPI_Start(&requests[1]);
        }
        MPI_Waitall(2, requests, statuses);
        CHECK(requests[0] != MPI_REQUEST_NULL && requests[1] != MPI_REQUEST_NULL);
        CHECK_STATUS(statuses[0], partner(), 9, size);
        CHECK_PAYLOAD(in, size, round);
    }

    MPI_Wait(&requests[0], &statuses[0]);
    CHECK_STATUS(statuses[0], MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
    for (int i = 0; i < 2; i++) {
        MPI_Request_free(&requests[i]);
        CHECK(requests[i] == MPI_REQUEST_NULL);
    }
    payload_free(out);
    payload_free(in);
}

static void test_freed_send_still_arrives(int size) {
    check_case("a freed send of %d bytes", size);
    struct transfer send = start_send(size, partner(), 1);
    MPI_Request_free(&send.request);
    receive_pattern(size, partner(), 1);
    meet_partner();
    finish(send);
}

int main(void) {
    check_start();
    meet_partner();
    int room = 4 * (typical_sizes[COUNT_OF(typical_sizes) - 1] + MPI_BSEND_OVERHEAD);
    void *space = check_allocate(room, 1);
    MPI_Buffer_attach(space, room);
    make_send *makers[] = {MPI_Send_init, MPI_Ssend_init, MPI_Bsend_init, MPI_Rsend_init};
    for (int i = 0; i < COUNT_OF(typical_sizes); i++) {
        for (int mode = 0; mode < COUNT_OF(makers); mode++) {
            check_case("mode %d, %d bytes", mode, typical_sizes[i]);
            test_restarts(makers[mode], typical_sizes[i]);
        }
        test_freed_send_still_arrives(typical_sizes[i]);
    }
    MPI_Buffer_detach(&space, &room);
    free(space);
    return check_finish();
}
