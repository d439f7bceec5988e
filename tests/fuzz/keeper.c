/* The keeper's socket. An input is steps: a byte for the connection, a byte for the length of the
 * packet that follows, and that packet. The length 0 hangs up, and 255 sends a whole request. */
#include "job/keeper.h"

#include <stdint.h>
#include <unistd.h>

#include "fuzz.h"

enum { CONNECTIONS = 3, RANKS = 2, WHOLE = 255 };

static void show_abort(int local, const struct report *report) {
    char text[REPORT_TEXT_SIZE];
    FUZZ_CHECK(local >= 0 && local < RANKS && report_format(report, "", text) < REPORT_TEXT_SIZE);
}

static int enter_by_door(const struct keeper *keeper) {
    int ends[2];
    FUZZ_CHECK(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends) == 0);
    FUZZ_CHECK(claim_send(keeper_ticket(keeper, 0).door, "", 1, &ends[1], 1));
    close(ends[1]);
    return ends[0];
}

/* Returns the bytes that it took. */
static size_t take_step(struct keeper *keeper, int *connection, const uint8_t *step, size_t left) {
    struct claim_request request;
    size_t length = *step < left ? *step : left;
    memset(&request, 'x', sizeof request);
    memcpy(&request, step + 1, length);
    if (!*connection)
        *connection = enter_by_door(keeper);
    if (length) {
        claim_send(*connection, &request, *step == WHOLE ? sizeof request : length, NULL, 0);
    } else {
        close(*connection);
        *connection = 0;
    }
    keeper_serve(keeper);
    return length;
}

bool fuzz_read(char *bytes, size_t size) {
    static const struct job_run run = {.count = RANKS};
    char name[KEEPER_NAME_SIZE];
    struct keeper_setup setup = {.name = ticket_office_name(getpid(), name),
                                 .plan = {.size = RANKS,
                                          .host_count = 1,
                                          .local_count = RANKS,
                                          .max_local_count = RANKS,
                                          .run_count = 1},
                                 .runs = &run,
                                 .events.aborted = show_abort};
    struct keeper *keeper;
    int connections[CONNECTIONS] = {0};
    const uint8_t *steps = (const uint8_t *)bytes;
    FUZZ_CHECK(!keeper_open(&setup, &keeper));
    for (size_t at = 0; at + 2 <= size; at += 2)
        at +=
            take_step(keeper, &connections[steps[at] % CONNECTIONS], steps + at + 1, size - at - 2);
    struct keeper_history history = keeper_retire(keeper, 0);
    keeper_close(keeper);
    for (int i = 0; i < CONNECTIONS; i++)
        if (connections[i])
            close(connections[i]);
    return history.claims && !history.unfinished;
}

static void add_request(uint8_t connection, enum claim_verb verb, int local) {
    uint8_t length = verb == CLAIM_ABORT ? WHOLE : CLAIM_SHORT_REQUEST;
    fuzz_add((uint8_t[]){connection, length}, 2);
    fuzz_add(&(struct claim_request){MUSTER_VERSION, verb, local, {.what = "it failed"}}, length);
}

void fuzz_start(void) {
    add_request(0, CLAIM_RANK, 0);
    add_request(1, CLAIM_RANK_QUIETLY, 1);
    add_request(1, CLAIM_NEED_ALL, 1);
    add_request(0, CLAIM_LEAVE, 0);
    fuzz_add("\0\0", 2);
    add_request(2, CLAIM_RANK, 0);
    add_request(2, CLAIM_LEAVE, 0);
    add_request(1, CLAIM_ABORT, 1);
    fuzz_seed_added(ACCEPTED_INPUT);
    add_request(0, CLAIM_RANK, RANKS);
    fuzz_seed_added(REFUSED_INPUT);
}
