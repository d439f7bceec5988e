/* A cancelled operation either does not happen at all, or completes as usual and says so.
 * Ranks: 1 2 */
#include "message.h"

static int cancel(MPI_Request *request) {
    MPI_Status status;
    int cancelled = -1;
    MPI_Cancel(request);
    MPI_Wait(request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    return cancelled;
}

static void test_unmatched_receive(int size, int source) {
    struct transfer doomed = start_receive(size, source, 1), kept = start_receive(size, source, 1);
    CHECK_EQUAL(cancel(&doomed.request), 1);
    meet_partner();
    send_pattern(size, partner(), 1);
    finish(kept);
    CHECK_PAYLOAD(doomed.payload, 0, 0);
    payload_free(doomed.payload);
}

static void test_matched_receive(int size) {
    struct transfer send = start_send(size, partner(), 2);
    MPI_Probe(partner(), 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    struct transfer receive = start_receive(size, partner(), 2);
    CHECK_EQUAL(cancel(&receive.request), 0);
    finish(receive);
    finish(send);
}

static void test_received_send(int size) {
    struct transfer send = start_send(size, partner(), 3);
    receive_pattern(size, partner(), 3);
    meet_partner();
    CHECK_EQUAL(cancel(&send.request), 0);
    finish(send);
}

/* The partner receives it exactly when the sender is told that it was not cancelled. */
static void test_unreceived_send(int size) {
    struct transfer send = start_send(size, partner(), 4);
    int cancelled = cancel(&send.request), theirs = 0, found = 0;
    MPI_Sendrecv(&cancelled, 1, MPI_INT, partner(), 5, &theirs, 1, MPI_INT, partner(), 5,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (!theirs)
        receive_pattern(size, partner(), 4);
    MPI_Iprobe(partner(), 4, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    CHECK(!found);
    finish(send);
}

static void test_persistent_receive_starts_again(void) {
    check_case("persistent");
    int in = 0, out = 42, cancelled = 1;
    MPI_Request request;
    MPI_Status status;
    MPI_Recv_init(&in, 1, MPI_INT, partner(), 6, MPI_COMM_WORLD, &request);
    MPI_Start(&request);
    CHECK_EQUAL(cancel(&request), 1);
    MPI_Start(&request);
    meet_partner();
    MPI_Send(&out, 1, MPI_INT, partner(), 6, MPI_COMM_WORLD);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(!cancelled && in == 42);
    MPI_Request_free(&request);
}

/* The receiver frees the communicator before the message comes, or after. */
static void test_send_to_a_freed_communicator(int is_late) {
    check_case("freed");
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    if (is_late && !is_sender())
        MPI_Comm_free(&comm);
    meet_partner();
    if (is_sender())
        MPI_Issend(NULL, 0, MPI_INT, partner(), 7, comm, &request);
    meet_partner();
    if (comm != MPI_COMM_NULL)
        MPI_Comm_free(&comm);
    meet_partner();
    if (is_sender())
        CHECK_EQUAL(cancel(&request), 1);
    meet_partner();
}

static unsigned long long unexpected_bytes(void) {
    MPI_T_pvar_session session;
    MPI_T_pvar_handle handle;
    unsigned long long bytes = 0;
    int index = 0;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &(int){0});
    MPI_T_pvar_session_create(&session);
    CHECK_EQUAL(MPI_T_pvar_get_index("MUSTER_UNEXPECTED_BYTES", MPI_T_PVAR_CLASS_LEVEL, &index),
                MPI_SUCCESS);
    MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &(int){0});
    MPI_T_pvar_read(session, handle, &bytes);
    MPI_T_pvar_session_free(&session);
    MPI_T_finalize();
    return bytes;
}

static void test_late_messages_do_not_pile_up(void) {
    enum { ROUNDS = 200 };
    static const char message[4000];
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Comm comm;
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        if (!is_sender())
            MPI_Comm_free(&comm);
        meet_partner();
        if (is_sender()) {
            MPI_Send(message, sizeof message, MPI_CHAR, partner(), 8, comm);
            MPI_Comm_free(&comm);
        }
    }
    meet_partner();
    CHECK(unexpected_bytes() < ROUNDS / 2 * sizeof message);
}

int main(void) {
    check_start();
    meet_partner();
    for (int i = 0; i < COUNT_OF(typical_sizes); i++) {
        check_case("%d bytes", typical_sizes[i]);
        test_unmatched_receive(typical_sizes[i], partner());
        test_unmatched_receive(typical_sizes[i], MPI_ANY_SOURCE);
        test_matched_receive(typical_sizes[i]);
        test_received_send(typical_sizes[i]);
        test_unreceived_send(typical_sizes[i]);
        meet_partner();
    }
    test_persistent_receive_starts_again();
    test_send_to_a_freed_communicator(0);
    test_send_to_a_freed_communicator(1);
    test_late_messages_do_not_pile_up();
    return check_finish();
}
