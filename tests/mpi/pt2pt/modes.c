/* Every send mode delivers every size, whether the receive or the message comes first, also to
 * the sender itself. The sizes lie on both sides of each place where a protocol might change.
 * Ranks: 1 2 3 */
#include "message.h"

enum { LARGEST = (16 << 20) + 5, EVERY_MODE_UP_TO = (256 << 10) + 1, SLACK = 24 };

static const struct mode {
    const char *name;
    int (*send)(const void *, int, MPI_Datatype, int, int, MPI_Comm);
    int (*start)(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);
    int needs_posted_receive;
} modes[] = {
    {"MPI_Send", MPI_Send, NULL, 0},   {"MPI_Isend", NULL, MPI_Isend, 0},
    {"MPI_Ssend", MPI_Ssend, NULL, 0}, {"MPI_Issend", NULL, MPI_Issend, 0},
    {"MPI_Bsend", MPI_Bsend, NULL, 0}, {"MPI_Ibsend", NULL, MPI_Ibsend, 0},
    {"MPI_Rsend", MPI_Rsend, NULL, 1}, {"MPI_Irsend", NULL, MPI_Irsend, 1},
};

static int tag;

static void send_in_mode(const struct mode *mode, struct payload out, MPI_Request *request) {
    if (mode->send)
        mode->send(out.bytes, out.size, MPI_BYTE, partner(), tag, MPI_COMM_WORLD);
    else
        mode->start(out.bytes, out.size, MPI_BYTE, partner(), tag, MPI_COMM_WORLD, request);
}

static void transfer(const struct mode *mode, int size, int receive_first) {
    check_case("%s of %d bytes, %s first", mode->name, size, receive_first ? "receive" : "message");
    tag++;
    struct payload out = payload_of(is_sender() ? size : 0, tag);
    struct payload in = payload_new(is_receiver() ? size + SLACK : 0);
    MPI_Request sending = MPI_REQUEST_NULL, receiving = MPI_REQUEST_NULL;
    MPI_Status status = {0};

    if (is_receiver() && receive_first)
        MPI_Irecv(in.bytes, in.size, MPI_BYTE, partner(), tag, MPI_COMM_WORLD, &receiving);
    meet_partner();
    if (is_sender())
        send_in_mode(mode, out, &sending);
    if (is_receiver() && receive_first) {
        MPI_Wait(&receiving, &status);
    } else if (is_receiver()) {
        MPI_Probe(partner(), tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(in.bytes, in.size, MPI_BYTE, partner(), tag, MPI_COMM_WORLD, &status);
    }
    MPI_Wait(&sending, MPI_STATUS_IGNORE);
    memset(out.bytes, 0, out.size); /* the buffer is the sender's again */

    if (is_receiver()) {
        CHECK_STATUS(status, partner(), tag, size);
        CHECK_PAYLOAD(in, size, tag);
    }
    payload_free(out);
    payload_free(in);
}

static void try_size(int size, int mode_count) {
    for (const struct mode *mode = modes; mode < modes + mode_count; mode++) {
        transfer(mode, size, 1);
        if (!mode->needs_posted_receive && (mode->start || partner() != world_rank))
            transfer(mode, size, 0);
    }
}

int main(void) {
    check_start();
    meet_partner();
    int room = 4 * (EVERY_MODE_UP_TO + MPI_BSEND_OVERHEAD);
    void *space = check_allocate(room, 1);
    MPI_Buffer_attach(space, room);

    for (int size = 0; size <= 130; size++)
        try_size(size, COUNT_OF(modes));
    /* A threshold may count a header in, or leave it out. */
    static const int offsets[] = {-64, -48, -32, -16, -8, -1, 0, 1};
    for (int power = 256; power < EVERY_MODE_UP_TO; power *= 2) {
        for (int i = 0; i < COUNT_OF(offsets); i++)
            try_size(power + offsets[i], COUNT_OF(modes));
        try_size(power / 4 * 3, COUNT_OF(modes));
    }
    for (int power = 512 << 10; power <= 2 << 20; power *= 2)
        for (int offset = -1; offset <= 1; offset++)
            try_size(power + offset, 4);
    try_size(LARGEST, 2);

    MPI_Buffer_detach(&space, &room);
    free(space);
    return check_finish();
}
