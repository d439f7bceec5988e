/* Messages match receives in the order that the standard lays down, with any mix of wildcards, in
 * queues that are short or deep, and whatever their sizes. A plain model gives the right pairing.
 * Ranks: 1 2 5 */
#include "message.h"

enum { TAGS = 7, DEEPEST = 2500, LONG = 20000 };

struct pattern {
    int source, tag;
};

static uint64_t state = 1;
static int tags[DEEPEST];

static int fits(struct pattern pattern, int tag) {
    return pattern.tag == MPI_ANY_TAG || pattern.tag == tag;
}

static struct pattern pattern_for(int tag) {
    int any_source = random_below(&state, 2), any_tag = random_below(&state, 4) == 0;
    return (struct pattern){any_source ? MPI_ANY_SOURCE : partner(), any_tag ? MPI_ANY_TAG : tag};
}

/* A message starts with its number. A few are long, so that they travel by another protocol. */
static int length_of(int number) {
    return number % 97 == 3 ? LONG : 1 + number % 23;
}

static void send_all(int depth) {
    MPI_Request *requests = check_allocate(depth, sizeof *requests);
    int *numbers = check_allocate(depth + LONG, sizeof *numbers);
    for (int i = 0; i < depth; i++)
        numbers[i] = i;
    for (int i = 0; i < depth; i++)
        MPI_Isend(&numbers[i], length_of(i), MPI_INT, partner(), tags[i], MPI_COMM_WORLD,
                  &requests[i]);
    meet_partner();
    MPI_Waitall(depth, requests, MPI_STATUSES_IGNORE);
    free(requests);
    free(numbers);
}

static void choose_tags(int depth) {
    for (int i = 0; i < depth; i++)
        tags[i] = random_below(&state, TAGS) * 1000;
}

/* Each receive takes the earliest message that fits. */
static void receive_unexpected(int depth) {
    static int in[LONG];
    meet_partner();
    for (int left = depth; left > 0; left--) {
        int chosen = random_below(&state, depth), expected = 0;
        while (tags[chosen] < 0)
            chosen = (chosen + 1) % depth;
        struct pattern pattern = pattern_for(tags[chosen]);
        while (tags[expected] < 0 || !fits(pattern, tags[expected]))
            expected++;
        MPI_Status status;
        MPI_Recv(in, LONG, MPI_INT, pattern.source, pattern.tag, MPI_COMM_WORLD, &status);
        CHECK_EQUAL(in[0], expected);
        CHECK_STATUS(status, partner(), tags[expected], length_of(expected) * sizeof(int));
        tags[expected] = -1;
    }
}

/* Each message goes to the earliest receive that fits. The last ones fit anything. */
static void receive_posted(int depth) {
    static struct pattern patterns[2 * DEEPEST];
    static int winners[2 * DEEPEST], *buffers[2 * DEEPEST];
    static MPI_Request requests[2 * DEEPEST];
    for (int i = 0; i < 2 * depth; i++) {
        patterns[i] = pattern_for(i < depth ? random_below(&state, TAGS) * 1000 : MPI_ANY_TAG);
        winners[i] = -1;
    }
    for (int number = 0; number < depth; number++) {
        int i = 0;
        while (winners[i] >= 0 || !fits(patterns[i], tags[number]))
            i++;
        winners[i] = number;
    }
    for (int i = 0; i < 2 * depth; i++) {
        int length = winners[i] < 0 ? 1 : length_of(winners[i]);
        buffers[i] = check_allocate(length, sizeof(int));
        MPI_Irecv(buffers[i], length, MPI_INT, patterns[i].source, patterns[i].tag, MPI_COMM_WORLD,
                  &requests[i]);
    }
    meet_partner();
    meet_partner();
    for (int i = 0; i < 2 * depth; i++)
        if (winners[i] >= 0) {
            MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
            CHECK_EQUAL(buffers[i][0], winners[i]);
        }
    for (int i = 0; i < 2 * depth; i++) {
        if (winners[i] < 0) {
            CHECK(!is_done(requests[i]));
            MPI_Cancel(&requests[i]);
            MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        }
        free(buffers[i]);
    }
}

static void try_depth(int depth, int posted) {
    check_case("%d %s", depth, posted ? "posted receives" : "unexpected messages");
    state = depth;
    choose_tags(depth);
    if (is_sender() && posted)
        meet_partner();
    if (is_sender())
        send_all(depth);
    else
        (posted ? receive_posted : receive_unexpected)(depth);
    meet_partner();
}

/* Among many senders, a wildcard sees each one's messages in order. */
static void test_order_per_sender(void) {
    enum { EACH = 300 };
    check_case("many senders");
    struct transfer sends[EACH];
    for (int i = 0; i < EACH; i++)
        sends[i] = start_send(typical_sizes[i % 6], 0, i);
    int *next = check_allocate(world_size, sizeof *next);
    for (int i = 0; world_rank == 0 && i < EACH * world_size; i++) {
        MPI_Status status;
        struct payload in = payload_new(typical_sizes[5]);
        MPI_Recv(in.bytes, in.size, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        CHECK_EQUAL(status.MPI_TAG, next[status.MPI_SOURCE]++);
        CHECK_PAYLOAD(in, typical_sizes[status.MPI_TAG % 6], status.MPI_TAG);
        payload_free(in);
    }
    for (int i = 0; i < EACH; i++)
        finish(sends[i]);
    free(next);
}

static void test_communicators_do_not_mix(void) {
    check_case("two communicators");
    MPI_Comm comms[2];
    MPI_Request requests[2];
    int out[2] = {10, 11}, in = 0;
    for (int i = 0; i < 2; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        MPI_Isend(&out[i], 1, MPI_INT, partner(), 0, comms[i], &requests[i]);
    }
    for (int i = 1; i >= 0; i--) {
        MPI_Recv(&in, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comms[i], MPI_STATUS_IGNORE);
        CHECK_EQUAL(in, out[i]);
    }
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 2; i++)
        MPI_Comm_free(&comms[i]);
}

int main(void) {
    check_start();
    meet_partner();
    static const int depths[] = {1, 2, 5, 9, 17, 40, 300, DEEPEST, 3};
    for (int i = 0; partner() != world_rank && i < COUNT_OF(depths); i++) {
        try_depth(depths[i], 0);
        try_depth(depths[i], 1);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    test_order_per_sender();
    test_communicators_do_not_mix();
    return check_finish();
}
