#include "net/listen.h"

#include <fcntl.h>

#include "boot/boot.h"
#include "net/dial.h"

/* Past this many unproven connections the oldest goes, so strangers cannot use up our descriptors
 * or keep a rank out. If it was a rank's, that rank dials again. */
enum { UNPROVEN_LIMIT = 64, ACCEPTS_PER_EVENT = UNPROVEN_LIMIT / 2 };

static struct connection *listening;
static struct link nameless = LIST_EMPTY(nameless); /* no hello yet */
static struct link answered = LIST_EMPTY(answered);

void listen_start(int listener) {
    fcntl(listener, F_SETFL, O_NONBLOCK);
    listening = connection_open(listener, CONNECTION_LISTENING);
}

void listen_stop(void) {
    connection_close(listening);
    while (!list_is_empty(&nameless))
        connection_close((struct connection *)nameless.next);
    while (!list_is_empty(&answered))
        connection_close((struct connection *)answered.next);
}

/* Closes the oldest connection of a list, if it has too many for one peer or for none. */
static void limit(struct link *list, const struct peer *peer) {
    struct connection *oldest = NULL;
    int count = 0;
    for (struct link *link = list->previous; link != list; link = link->previous) {
        if (((struct connection *)link)->peer == peer) {
            oldest = (struct connection *)link;
            count++;
        }
    }
    if (count > UNPROVEN_LIMIT)
        connection_close(oldest);
}

/* When both sides dial, the lower rank's connection wins. */
static enum handshake_verdict judge(const struct handshake_hello *hello) {
    if (hello->generation != boot_job.segment->plan.generation)
        return HANDSHAKE_LATER;
    struct tcp_link *link = connection_link(peer_of(hello->from));
    bool ours_wins = link->out || (link->dial && boot_job.rank < hello->from);
    return ours_wins && !hello->insisting ? HANDSHAKE_WAIT : HANDSHAKE_WELCOME;
}

static void read_hello(struct connection *connection) {
    const struct job_plan *plan = &boot_job.segment->plan;
    struct handshake *handshake = &connection->handshake;
    if (!connection_read_part(connection, &handshake->hello, sizeof handshake->hello))
        return;
    if (!handshake_check_hello(handshake, plan, boot_job.rank)) {
        connection_close(connection);
        return;
    }
    handshake_make_answer(handshake, plan, judge(&handshake->hello));
    if (!connection_write_part(connection, &handshake->answer, sizeof handshake->answer))
        return;
    if (handshake->answer.verdict != HANDSHAKE_WELCOME) {
        connection_close(connection);
        return;
    }
    connection->peer = peer_of(handshake->hello.from);
    connection->state = CONNECTION_AWAITING_PROOF;
    list_remove(&connection->link);
    list_append(&answered, &connection->link);
    limit(&answered, connection->peer); /* a recorded hello can be sent again and again */
}

static void read_proof(struct connection *connection) {
    struct handshake *handshake = &connection->handshake;
    if (!connection_read_part(connection, &handshake->proof, sizeof handshake->proof))
        return;
    if (!handshake_check_proof(handshake, &boot_job.segment->plan)) {
        connection_close(connection);
        return;
    }
    connection_prove(connection);
    dial_end(connection->peer);
}

static void accept_some(void) {
    for (int i = 0; i < ACCEPTS_PER_EVENT; i++) {
        int fd = connection_accept(listening->fd);
        if (fd < 0)
            return;
        struct connection *connection = connection_open(fd, CONNECTION_AWAITING_HELLO);
        list_append(&nameless, &connection->link);
        read_hello(connection);
        limit(&nameless, NULL);
    }
}

void listen_on_event(struct connection *connection) {
    if (connection->state == CONNECTION_LISTENING)
        accept_some();
    else if (connection->state == CONNECTION_AWAITING_HELLO)
        read_hello(connection);
    else
        read_proof(connection);
}
