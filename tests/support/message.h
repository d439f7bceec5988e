/* message.h - patterned payloads between guard bytes, and the pairs of ranks that swap them. */
#pragma once

#include <stdint.h>

#include "check.h"

enum { GUARD_BYTES = 64, GUARD = 0xA5 };

/* One size for each way that a message may travel. */
static const int typical_sizes[] = {0, 8, 200, 5000, 60000, 70000, 1100000};

struct payload {
    unsigned char *bytes;
    int size, misalignment;
};

/* Starts out as guard bytes. Sizes next to each other get different alignments. */
static inline struct payload payload_new(int size) {
    int misalignment = size % 8 ? size % 13 : 0;
    size_t room = (size_t)size + misalignment + 2 * (size_t)GUARD_BYTES;
    unsigned char *memory = memset(check_allocate(room, 1), GUARD, room);
    return (struct payload){memory + GUARD_BYTES + misalignment, size, misalignment};
}

static inline void payload_free(struct payload payload) {
    free(payload.bytes - GUARD_BYTES - payload.misalignment);
}

static inline void pattern_write(unsigned char *bytes, int size, int seed) {
    uint64_t word = (uint64_t)seed * 0xD1B54A32D192ED03 + 1;
    int at = 0;
    for (; at + 8 <= size; at += 8, word += 0x9E3779B97F4A7C15)
        memcpy(bytes + at, &word, 8);
    memcpy(bytes + at, &word, size - at);
}

static inline struct payload payload_of(int size, int seed) {
    struct payload payload = payload_new(size);
    pattern_write(payload.bytes, size, seed);
    return payload;
}

/* The first length bytes are those of seed, and nothing else was written. */
#define CHECK_PAYLOAD(payload, length, seed)                                                       \
    check_payload(payload, length, seed, __FILE__, __LINE__)

static inline void check_payload(struct payload payload, int length, int seed, const char *file,
                                 int line) {
    struct payload expected = payload_new(payload.size);
    pattern_write(expected.bytes, length, seed);
    if (memcmp(payload.bytes - GUARD_BYTES, expected.bytes - GUARD_BYTES,
               payload.size + 2 * GUARD_BYTES) != 0)
        for (int at = -GUARD_BYTES; at < payload.size + GUARD_BYTES; at++)
            if (payload.bytes[at] != expected.bytes[at])
                check_fail(file, line, "byte %d of a message of %d is %#x, not %#x", at, length,
                           payload.bytes[at], expected.bytes[at]);
    payload_free(expected);
}

#define CHECK_STATUS(status, source, tag, bytes)                                                   \
    check_status(&(status), source, tag, bytes, __FILE__, __LINE__)

static inline void check_status(const MPI_Status *status, int source, int tag, int bytes,
                                const char *file, int line) {
    int count = -1;
    MPI_Get_count(status, MPI_BYTE, &count);
    check_equal(status->MPI_SOURCE, source, file, line, "the status's source");
    check_equal(status->MPI_TAG, tag, file, line, "the status's tag");
    check_equal(count, bytes, file, line, "the status's byte count");
}

/* Ranks pair up, 0 with 1 and so on. One that is left over is its own partner, and has both roles.
 */
static inline int partner(void) {
    return (world_rank ^ 1) < world_size ? world_rank ^ 1 : world_rank;
}

static inline int is_sender(void) {
    return world_rank <= partner();
}

static inline int is_receiver(void) {
    return world_rank >= partner();
}

/* Returns once both partners have called it. No wildcard on MPI_COMM_WORLD sees its messages. */
static inline void meet_partner(void) {
    static MPI_Comm side = MPI_COMM_NULL;
    if (side == MPI_COMM_NULL)
        MPI_Comm_dup(MPI_COMM_WORLD, &side);
    MPI_Sendrecv(NULL, 0, MPI_BYTE, partner(), 0, NULL, 0, MPI_BYTE, partner(), 0, side,
                 MPI_STATUS_IGNORE);
}

/* Sends the pattern whose seed is the tag. */
static inline void send_pattern(int size, int to, int tag) {
    struct payload out = payload_of(size, tag);
    MPI_Send(out.bytes, size, MPI_BYTE, to, tag, MPI_COMM_WORLD);
    payload_free(out);
}

static inline void receive_pattern(int size, int from, int tag) {
    struct payload in = payload_new(size);
    MPI_Status status;
    MPI_Recv(in.bytes, size, MPI_BYTE, from, tag, MPI_COMM_WORLD, &status);
    CHECK_STATUS(status, from, tag, size);
    CHECK_PAYLOAD(in, size, tag);
    payload_free(in);
}

/* A nonblocking transfer of that pattern, with its buffer. */
struct transfer {
    struct payload payload;
    MPI_Request request;
    int tag;
};

static inline struct transfer start_send(int size, int to, int tag) {
    struct payload out = payload_of(size, tag);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isend(out.bytes, size, MPI_BYTE, to, tag, MPI_COMM_WORLD, &request);
    return (struct transfer){out, request, tag};
}

static inline struct transfer start_receive(int size, int from, int tag) {
    struct transfer receive = {payload_new(size), MPI_REQUEST_NULL, tag};
    MPI_Irecv(receive.payload.bytes, size, MPI_BYTE, from, tag, MPI_COMM_WORLD, &receive.request);
    return receive;
}

/* Waits, and checks the buffer: a receive must have filled it, and a send left it alone. */
static inline void finish(struct transfer transfer) {
    MPI_Wait(&transfer.request, MPI_STATUS_IGNORE);
    CHECK(transfer.request == MPI_REQUEST_NULL);
    CHECK_PAYLOAD(transfer.payload, transfer.payload.size, transfer.tag);
    payload_free(transfer.payload);
}

static inline int is_done(MPI_Request request) {
    int done = 0;
    MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
    return done;
}

/* A repeatable sequence, the same on every rank that starts from the same state. */
static inline int random_below(uint64_t *state, int bound) {
    *state = *state * 6364136223846793005 + 1442695040888963407;
    return (int)((*state >> 33) % bound);
}
