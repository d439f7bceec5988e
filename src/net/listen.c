#include "net/listen.h"

#include <fcntl.h>

#include "boot/boot.h"
#include "net/contact.h"
#include "net/dial.h"

/* Past this many unproven connections the oldest goes, so strangers cannot use up our descriptors
 * or keep a rank out. If it was a rank's, that rank dials again. */
enum { UNPROVEN_LIMIT = 64, ACCEPTS_PER_EVENT = UNPROVEN_LIMIT / 2 };

static struct link listeners = LIST_EMPTY(listeners);
static struct link nameless = LIST_EMPTY(nameless); /* no hello yet */
static struct link answered = LIST_EMPTY(answered);

void listen_start(int listener, bool outward) {
    fcntl(listener, F_SETFL, O_NONBLOCK);
    struct connection *listening = connection_open(listener, CONNECTION_LISTENING);
    listening->outward = outward;
    list_append(&listeners, &listening->link);
}

void listen_stop(void) {
    while (!list_is_empty(&listeners))
        connection_close((struct connection *)listeners.next);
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

static struct job_plan credentials_of(const struct connection *connection) {
    return connection->outward ? contact_credentials(&contact_own_card()->site)
                               : boot_job.segment->plan;
}

/* When both sides dial, the connection of the process with the lower name wins. */
static enum handshake_verdict judge(const struct handshake_hello *hello, int from, int generation) {
    if (hello->generation != generation)
        return HANDSHAKE_LATER;
    struct tcp_link *link = connection_link(peer_of(from));
    bool ours_wins = link->out || (link->dial && process_name(boot_job.rank) < process_name(from));
    return ours_wins && !hello->insisting ? HANDSHAKE_WAIT : HANDSHAKE_WELCOME;
}

static void read_hello(struct connection *connection) {
    struct job_plan plan = credentials_of(connection);
    struct handshake *handshake = &connection->handshake;
    if (!connection_read_part(connection, &handshake->hello, sizeof handshake->hello))
        return;
    if (!handshake_check_hello(handshake, &plan, connection->outward + boot_job.rank)) {
        connection_close(connection);
        return;
    }
    int from = connection->outward ? contact_number(handshake->hello.job) : handshake->hello.from;
    if (connection->outward && !contact_of(from)) { /* that key does not make a rank of this job */
        connection_close(connection);
        return;
    }
    handshake_make_answer(handshake, &plan, judge(&handshake->hello, from, plan.generation));
    if (!connection_write_part(connection, &handshake->answer, sizeof handshake->answer))
        return;
    if (handshake->answer.verdict != HANDSHAKE_WELCOME) {
        connection_close(connection);
        return;
    }
    connection->peer = peer_of(from);
    connection->state = CONNECTION_AWAITING_PROOF;
    list_remove(&connection->link);
    list_append(&answered, &connection->link);
    limit(&answered, connection->peer); /* a recorded hello can be sent again and again */
}

static void read_proof(struct connection *connection) {
    struct handshake *handshake = &connection->handshake;
    if (!connection_read_part(connection, &handshake->proof, sizeof handshake->proof))
        return;
    struct job_plan plan = credentials_of(connection);
    if (!handshake_check_proof(handshake, &plan)) {
        connection_close(connection);
        return;
    }
    connection_prove(connection);
    dial_end(connection->peer);
}

static void accept_some(const struct connection *listening) {
    for (int i = 0; i < ACCEPTS_PER_EVENT; i++) {
        int fd = connection_accept(listening->fd);
        if (fd < 0)
            return;
        struct connection *connection = connection_open(fd, CONNECTION_AWAITING_HELLO);
        connection->outward = listening->outward;
        list_append(&nameless, &connection->link);
        read_hello(connection);
        limit(&nameless, NULL);
    }
}

void listen_on_event(struct connection *connection) {
    if (connection->state == CONNECTION_LISTENING)
        accept_some(connection);
    else if (connection->state == CONNECTION_AWAITING_HELLO)
        read_hello(connection);
    else
        read_proof(connection);
}
