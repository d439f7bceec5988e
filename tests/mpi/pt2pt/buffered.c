/* A buffered send returns with no receive, needs only the room that the standard names, and gives
 * that room back.
 * Ranks: 1 2 */
#include "message.h"

enum { COUNT = 3, LARGE = 300000 };

static int send_buffered(int size, int tag) {
    struct payload out = payload_of(size, tag);
    int error = MPI_Bsend(out.bytes, size, MPI_BYTE, partner(), tag, MPI_COMM_WORLD);
    memset(out.bytes, 0, size);
    payload_free(out);
    return error;
}

static void detach(struct payload space) {
    void *address = NULL;
    int size = 0;
    MPI_Buffer_detach(&address, &size);
    CHECK(address == space.bytes && size == space.size);
    memset(space.bytes, GUARD, space.size);
    CHECK_PAYLOAD(space, 0, 0);
    payload_free(space);
}

static struct payload attach(int size) {
    struct payload space = payload_new(size);
    MPI_Buffer_attach(space.bytes, size);
    return space;
}

static void test_exact_room_is_used_again(int size) {
    check_case("%d bytes", size);
    struct payload space = attach(COUNT * (size + MPI_BSEND_OVERHEAD));
    for (int round = 0; round < 5; round++) {
        for (int tag = 0; tag < COUNT; tag++)
            CHECK_ERROR(send_buffered(size, tag), MPI_SUCCESS);
        meet_partner();
        for (int tag = COUNT - 1; tag >= 0; tag--)
            receive_pattern(size, partner(), tag);
        meet_partner();
    }
    detach(space);
}

static void test_too_little_room_is_an_error(void) {
    check_case("too little room");
    CHECK_ERROR(send_buffered(LARGE, 0), MPI_ERR_BUFFER);
    struct payload space = attach(LARGE / 2);
    CHECK_ERROR(send_buffered(LARGE, 0), MPI_ERR_BUFFER);
    detach(space);
}

/* detach overwrites the space as soon as it has it back. */
static void test_detach_waits_for_delivery(void) {
    check_case("detach");
    struct payload space = attach(LARGE + MPI_BSEND_OVERHEAD);
    CHECK_ERROR(send_buffered(LARGE, 7), MPI_SUCCESS);
    struct transfer receive = start_receive(LARGE, partner(), 7);
    detach(space);
    finish(receive);
}

static void test_long_message_holds_its_space(void) {
    enum { LENGTH = 100000 };
    static char space[LENGTH + MPI_BSEND_OVERHEAD], data[LENGTH];
    MPI_Comm comm;
    check_case("a long message");
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Buffer_attach(space, sizeof space);
    CHECK_ERROR(MPI_Bsend(data, LENGTH, MPI_BYTE, 0, 0, comm), MPI_SUCCESS);
    CHECK_ERROR(MPI_Bsend(data, LENGTH, MPI_BYTE, 0, 0, comm), MPI_ERR_BUFFER);
    MPI_Recv(data, LENGTH, MPI_BYTE, 0, 0, comm, MPI_STATUS_IGNORE);
    MPI_Buffer_detach(&(void *){0}, &(int){0});
    MPI_Comm_free(&comm);
}

int main(void) {
    check_start();
    meet_partner();
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (int i = 0; i < COUNT_OF(typical_sizes); i++)
        test_exact_room_is_used_again(typical_sizes[i] + i % 2);
    test_too_little_room_is_an_error();
    test_detach_waits_for_delivery();
    test_long_message_holds_its_space();
    return check_finish();
}
