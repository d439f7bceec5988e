#include "net/dial.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "job/network.h"
#include "job/socket.h"
#include "net/contact.h"
#include "net/route.h"

#define HEAD_START (50 * MILLISECONDS)
#define HEAD_START_CONNECTED (1 * SECONDS) /* most likely the peer is just busy */
#define RETRY_TIME (100 * MILLISECONDS)
#define REFUSAL_TIME (5 * SECONDS) /* long enough for the launcher to report a dead peer first */
#define REFUSAL_TIME_UNATTENDED (1500 * MILLISECONDS) /* or for that peer's own host to */

struct dial {
    struct link link;
    struct peer *peer;
    const struct card *card;
    uint16_t port;
    bool insisting;
    int count, started; /* addresses; how many of them this round has tried */
    int order[CARD_ADDRESSES];
    int errors[CARD_ADDRESSES];
    struct link attempts;
    int64_t next_start;
    int64_t hopeful_at; /* when we began, or last heard from the peer */
};

/* A host's own ranks reach each other here, whatever its card says. */
static const struct card loopback = {
    .address_count = 2,
    .addresses = {{.bytes = {[10] = 0xff, 0xff, 127, 0, 0, 1}}, {.bytes = {[15] = 1}}}};

static struct link dials = LIST_EMPTY(dials);

int dial_socket(const struct card_address *address, uint16_t port) {
    int fd;
    while ((fd = socket_begin_connecting(address->bytes, port)) < 0 && errno == EMFILE)
        connection_raise_file_limit();
    return fd;
}

static void close_attempts(struct dial *dial) {
    while (!list_is_empty(&dial->attempts))
        connection_close((struct connection *)dial->attempts.next);
}

static void note_failure(struct dial *dial, int address, int error) {
    dial->errors[address] = error;
    dial->next_start = clock_now() + (dial->started < dial->count ? 0 : RETRY_TIME);
}

static bool is_being_tried(struct dial *dial, int address, enum connection_state from_state) {
    for (struct link *link = dial->attempts.next; link != &dial->attempts; link = link->next) {
        const struct connection *attempt = (struct connection *)link;
        if ((address < 0 || attempt->address == address) && attempt->state >= from_state)
            return true;
    }
    return false;
}

static void start_next(struct dial *dial, int64_t now) {
    dial->started %= dial->count;
    int address = dial->order[dial->started++];
    dial->next_start = now + (dial->started < dial->count ? HEAD_START : HEAD_START_CONNECTED);
    if (is_being_tried(dial, address, CONNECTION_DIALLING))
        return;
    int fd = dial_socket(&dial->card->addresses[address], dial->port);
    if (fd < 0) {
        note_failure(dial, address, errno);
        return;
    }
    struct connection *attempt = connection_open(fd, CONNECTION_DIALLING);
    attempt->peer = dial->peer;
    attempt->address = address;
    list_append(&dial->attempts, &attempt->link);
}

static _Noreturn void give_up(struct dial *dial) {
    char tried[320] = "it has no address";
    size_t length = 0;
    for (int i = 0; i < dial->count && length < sizeof tried; i++) {
        const struct card_address *address = &dial->card->addresses[dial->order[i]];
        int error = dial->errors[dial->order[i]];
        char text[NETWORK_TEXT_SIZE];
        network_address_text(address, text);
        length += (size_t)snprintf(tried + length, sizeof tried - length, "%s%s: %s", i ? "; " : "",
                                   text, error ? strerror(error) : "no answer");
    }
    error_fatal("if a firewall is in the way, name its open ports in MUSTER_PORT_RANGE; "
                "MUSTER_INTERFACES chooses the network",
                "%s cannot be reached at port %d (%s)", process_describe(dial->peer->process),
                dial->port, tried);
}

static void aim_at_rank(struct dial *dial) {
    struct segment *segment = boot_job.segment;
    struct job_place place = segment_place(segment, dial->peer->process);
    const struct card *card = boot_card(place.host);
    dial->port = card->ports[place.local];
    dial->card = place.host == segment->plan.host ? &loopback : card;
    dial->count =
        route_order(dial->card == &loopback ? &loopback : segment_card(segment, segment->plan.host),
                    dial->card, dial->order);
}

static void aim_at_contact(struct dial *dial, const struct contact *contact) {
    const struct card *own = &contact_own_card()->site.card;
    dial->port = contact->port;
    dial->card = contact_is_near(contact) ? &loopback : &contact->site->card;
    dial->count = route_order(dial->card == &loopback ? &loopback : own, dial->card, dial->order);
}

void dial_begin(struct peer *peer) {
    struct dial *dial = connection_link(peer)->dial = memory_zeroed(1, sizeof *dial);
    dial->peer = peer;
    if (contact_of(peer->process))
        aim_at_contact(dial, contact_of(peer->process));
    else
        aim_at_rank(dial);
    dial->hopeful_at = clock_now();
    list_clear(&dial->attempts);
    list_append(&dials, &dial->link);
    if (!dial->count)
        give_up(dial);
    start_next(dial, dial->hopeful_at);
}

void dial_end(struct peer *peer) {
    struct dial *dial = peer->tcp->dial;
    if (!dial)
        return;
    close_attempts(dial);
    list_remove(&dial->link);
    free(dial);
    peer->tcp->dial = NULL;
}

static struct job_plan credentials_for(const struct peer *peer) {
    const struct contact *contact = contact_of(peer->process);
    return contact ? contact_credentials(contact->site) : boot_job.segment->plan;
}

static void say_hello(struct dial *dial, struct connection *attempt) {
    struct handshake *handshake = &attempt->handshake;
    const struct contact *contact = contact_of(dial->peer->process);
    struct job_plan plan = credentials_for(dial->peer);
    int from = contact ? 0 : boot_job.rank;
    int to = contact ? 1 + (int)(contact->name - contact->job->name) : dial->peer->process;
    handshake_make_hello(handshake, &plan, from, to, dial->insisting);
    /* If connecting failed, this fails with the reason. */
    if (!connection_write_part(attempt, &handshake->hello, sizeof handshake->hello))
        return;
    attempt->state = CONNECTION_AWAITING_ANSWER;
    connection_watch_for_room(attempt, false);
    dial->next_start = clock_now() + HEAD_START_CONNECTED;
}

static void read_answer(struct dial *dial, struct connection *attempt) {
    struct job_plan plan = credentials_for(dial->peer);
    struct handshake *handshake = &attempt->handshake;
    if (!connection_read_part(attempt, &handshake->answer, sizeof handshake->answer))
        return;
    if (!handshake_check_answer(handshake, &plan)) {
        errno = EPROTO;
        connection_close(attempt);
    } else if (handshake->answer.verdict == HANDSHAKE_WELCOME) {
        handshake_make_proof(handshake, &plan);
        if (connection_write_part(attempt, &handshake->proof, sizeof handshake->proof)) {
            connection_prove(attempt);
            dial_end(attempt->peer);
        }
    } else {
        dial->insisting |= handshake->answer.verdict == HANDSHAKE_WAIT;
        dial->hopeful_at = clock_now();
        dial->started = dial->count;
        errno = 0;
        close_attempts(dial);
    }
}

void dial_on_event(struct connection *connection) {
    struct dial *dial = connection->peer->tcp->dial;
    if (connection->state == CONNECTION_DIALLING)
        say_hello(dial, connection);
    else
        read_answer(dial, connection);
    if (connection->state == CONNECTION_CLOSED)
        note_failure(dial, connection->address, errno);
}

bool dial_is_pending(void) {
    return !list_is_empty(&dials);
}

/* A peer whose port took the call may compute for as long as it likes before it answers. Time
 * that this rank spent outside the library does not count either. */
static void check_hope(struct dial *dial, int64_t now, int64_t absence) {
    dial->hopeful_at = min64(now, dial->hopeful_at + absence);
    if (is_being_tried(dial, -1, CONNECTION_AWAITING_ANSWER))
        dial->hopeful_at = now;
    bool refused = list_is_empty(&dial->attempts) && dial->started == dial->count;
    int64_t waited = now - dial->hopeful_at;
    if (waited > SECONDS &&
        ((setting_number(SETTING_CONNECT_TIMEOUT) &&
          waited / SECONDS >= setting_number(SETTING_CONNECT_TIMEOUT)) ||
         (refused && waited > (boot_job.is_unattended ? REFUSAL_TIME_UNATTENDED : REFUSAL_TIME))))
        give_up(dial);
}

int64_t dial_tick(int64_t limit) {
    static int64_t last_tick;
    int64_t now = clock_now(), absence = max64(0, now - last_tick - 2 * HEAD_START_CONNECTED);
    last_tick = now;
    for (struct link *link = dials.next; link != &dials; link = link->next) {
        struct dial *dial = (struct dial *)link;
        check_hope(dial, now, absence);
        if (now >= dial->next_start)
            start_next(dial, now);
        limit = min64(limit, max64(0, dial->next_start - now));
    }
    return limit;
}
