/* A message that is too long is an error for its receiver alone. Nothing is written past the
 * buffer, and later messages are unharmed.
 * Ranks: 1 2 */
#include "message.h"

static void check_guards(struct payload in) {
    memset(in.bytes, GUARD, in.size);
    CHECK_PAYLOAD(in, 0, 0);
    payload_free(in);
}

static void test_message_first(int size, int room) {
    struct transfer send = start_send(size, partner(), 1);
    struct payload in = payload_new(room);
    MPI_Status status;
    MPI_Probe(partner(), 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_ERROR(MPI_Recv(in.bytes, room, MPI_BYTE, partner(), 1, MPI_COMM_WORLD, &status),
                MPI_ERR_TRUNCATE);
    CHECK(status.MPI_SOURCE == partner() && status.MPI_TAG == 1);
    check_guards(in);
    finish(send);
}

static void test_receive_first(int size, int room) {
    struct transfer receive = start_receive(room, partner(), 2);
    meet_partner();
    send_pattern(size, partner(), 2);
    CHECK_ERROR(MPI_Wait(&receive.request, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE);
    check_guards(receive.payload);
}

static void test_error_in_status(int size, int room) {
    struct transfer good = start_receive(size, partner(), 3),
                    bad = start_receive(room, partner(), 4);
    send_pattern(size, partner(), 3);
    while (!is_done(good.request))
        continue;
    send_pattern(size, partner(), 4);
    MPI_Request requests[] = {good.request, bad.request};
    MPI_Status statuses[2];
    CHECK_ERROR(MPI_Waitall(2, requests, statuses), MPI_ERR_IN_STATUS);
    CHECK_ERROR(statuses[0].MPI_ERROR, MPI_SUCCESS);
    CHECK_ERROR(statuses[1].MPI_ERROR, MPI_ERR_TRUNCATE);
    good.request = requests[0];
    finish(good);
    check_guards(bad.payload);
}

/* Whole integers are a short message; a part of one is a mistake. */
static void test_end_within_an_element(int bytes, int expected) {
    check_case("%d bytes into spaced integers", bytes);
    int out[2] = {0}, in[5];
    MPI_Datatype spaced;
    MPI_Type_vector(3, 1, 2, MPI_INT, &spaced);
    MPI_Type_commit(&spaced);
    MPI_Send(out, bytes, MPI_BYTE, partner(), 9, MPI_COMM_WORLD);
    CHECK_ERROR(MPI_Recv(in, 1, spaced, partner(), 9, MPI_COMM_WORLD, MPI_STATUS_IGNORE), expected);
    MPI_Type_free(&spaced);
}

int main(void) {
    check_start();
    meet_partner();
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (int i = 1; i < COUNT_OF(typical_sizes); i++) {
        int size = typical_sizes[i], rooms[] = {0, 1, size / 2, size - 1};
        for (int j = 0; j < COUNT_OF(rooms); j++) {
            check_case("%d bytes into %d", size, rooms[j]);
            test_message_first(size, rooms[j]);
            test_receive_first(size, rooms[j]);
            test_error_in_status(size, rooms[j]);
        }
    }
    test_end_within_an_element(8, MPI_SUCCESS);
    test_end_within_an_element(7, MPI_ERR_TYPE);
    return check_finish();
}
