/* A probe describes the message that a receive would get; a matched probe takes it.
 * Ranks: 1 2 3 */
#include "message.h"

static int finds(int source, int tag) {
    int found = -1;
    MPI_Iprobe(source, tag, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    return found;
}

static void test_probe(int size) {
    struct transfer first = start_send(size, partner(), 1), second = start_send(3, partner(), 2);
    MPI_Status status;
    for (int found = 0; !found;)
        MPI_Iprobe(MPI_ANY_SOURCE, 2, MPI_COMM_WORLD, &found, &status);
    CHECK_STATUS(status, partner(), 2, 3);
    for (int again = 0; again < 2; again++) {
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        CHECK_STATUS(status, partner(), 1, size);
    }
    CHECK(!finds(partner(), 3));
    receive_pattern(size, partner(), 1);
    CHECK(!finds(partner(), 1));
    receive_pattern(3, partner(), 2);
    finish(first);
    finish(second);
}

static void test_matched_probe(int size) {
    struct transfer sends[] = {start_send(size, partner(), 1), start_send(size + 1, partner(), 1),
                               start_send(size + 2, partner(), 1)};
    MPI_Message first, second;
    MPI_Status status;
    MPI_Mprobe(MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &first, &status);
    CHECK_STATUS(status, partner(), 1, size);
    for (int found = 0; !found;)
        MPI_Improbe(partner(), MPI_ANY_TAG, MPI_COMM_WORLD, &found, &second, &status);
    CHECK_STATUS(status, partner(), 1, size + 1);
    receive_pattern(size + 2, partner(), 1);
    CHECK(!finds(partner(), 1));

    struct transfer later = {payload_new(size + 1), MPI_REQUEST_NULL, 1};
    MPI_Imrecv(later.payload.bytes, size + 1, MPI_BYTE, &second, &later.request);
    CHECK(second == MPI_MESSAGE_NULL);
    finish(later);
    struct payload in = payload_new(size + 9);
    MPI_Mrecv(in.bytes, in.size, MPI_BYTE, &first, &status);
    CHECK(first == MPI_MESSAGE_NULL);
    CHECK_STATUS(status, partner(), 1, size);
    CHECK_PAYLOAD(in, size, 1);
    payload_free(in);
    for (int i = 0; i < COUNT_OF(sends); i++)
        finish(sends[i]);
}

static void test_null_process(void) {
    check_case("MPI_PROC_NULL");
    MPI_Message message;
    MPI_Status status;
    MPI_Probe(MPI_PROC_NULL, 5, MPI_COMM_WORLD, &status);
    CHECK_STATUS(status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
    CHECK(finds(MPI_PROC_NULL, 5));
    MPI_Mprobe(MPI_PROC_NULL, 5, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    CHECK(message == MPI_MESSAGE_NO_PROC);
    int value = 7;
    MPI_Mrecv(&value, 1, MPI_INT, &message, &status);
    CHECK_STATUS(status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
    CHECK(message == MPI_MESSAGE_NULL && value == 7);
}

int main(void) {
    check_start();
    for (int i = 0; i < COUNT_OF(typical_sizes); i++) {
        check_case("%d bytes", typical_sizes[i]);
        meet_partner();
        test_probe(typical_sizes[i]);
        meet_partner();
        test_matched_probe(typical_sizes[i]);
    }
    test_null_process();
    return check_finish();
}
