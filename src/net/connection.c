#include "net/connection.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/counters.h"
#include "base/inject.h"
#include "base/memory.h"
#include "boot/boot.h"
#include "net/contact.h"

#define FIRST_CAUSE_TIME (3 * SECONDS)

int connection_events = -1;
struct link connections_proven = LIST_EMPTY(connections_proven);
static struct link closed = LIST_EMPTY(closed);

struct tcp_link *connection_link(struct peer *peer) {
    if (unlikely(!peer->tcp))
        peer->tcp = memory_zeroed(1, sizeof *peer->tcp);
    return peer->tcp;
}

void connection_raise_file_limit(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    rlim_t soft = limit.rlim_cur;
    limit.rlim_cur = limit.rlim_max;
    if (soft == limit.rlim_max || setrlimit(RLIMIT_NOFILE, &limit) != 0)
        error_fatal("raise the open-file limit (`ulimit -Hn`)",
                    "another connection would pass the limit of %lu open files",
                    (unsigned long)soft);
}

int connection_accept(int listener) {
    int fd;
    while ((fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC)) < 0 &&
           errno == EMFILE)
        connection_raise_file_limit();
    return fd;
}

static void watch(struct connection *connection, int operation) {
    struct epoll_event event = {EPOLLIN | (connection->wants_room ? EPOLLOUT : 0), {connection}};
    if (epoll_ctl(connection_events, operation, connection->fd, &event) != 0)
        error_fatal("raise fs.epoll.max_user_watches", "a connection cannot be watched: %s",
                    strerror(errno));
}

struct connection *connection_open(int fd, enum connection_state state) {
    struct connection *connection = memory_zeroed(1, sizeof *connection);
    list_clear(&connection->link);
    connection->fd = fd;
    connection->state = state;
    connection->wants_room = state == CONNECTION_DIALLING;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    watch(connection, EPOLL_CTL_ADD);
    return connection;
}

void connection_watch_for_room(struct connection *connection, bool wanted) {
    if (connection->wants_room != wanted) {
        connection->wants_room = wanted;
        watch(connection, EPOLL_CTL_MOD);
    }
}

bool connection_read_part(struct connection *connection, void *message, size_t size) {
    ssize_t got = recv(connection->fd, (char *)message + connection->held,
                       inject_shorten(size - connection->held), 0);
    if (got == 0)
        errno = ECONNRESET;
    if (got <= 0 && errno != EAGAIN)
        connection_close(connection);
    if (got <= 0)
        return false;
    connection->held = (connection->held + (size_t)got) % size;
    return connection->held == 0;
}

bool connection_write_part(struct connection *connection, const void *message, size_t size) {
    bool written = send(connection->fd, message, size, MSG_NOSIGNAL) == (ssize_t)size;
    if (!written)
        connection_close(connection);
    return written;
}

void connection_prove(struct connection *connection) {
    counters[COUNTER_CONNECTIONS]++;
    struct tcp_link *link = connection_link(connection->peer);
    connection->state = CONNECTION_PROVEN;
    list_remove(&connection->link);
    list_append(&connections_proven, &connection->link);
    if (!link->out)
        link->out = connection;
    /* So that our death resets the connection, and cannot be taken for an orderly end. */
    if (boot_job.is_unattended && connection->peer->process < boot_job.segment->plan.size)
        setsockopt(connection->fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = true},
                   sizeof(struct linger));
}

bool connection_shows_death(const struct connection *connection) {
    struct pollfd state = {.fd = connection->fd};
    int error = errno;
    bool was_reset = boot_job.is_unattended && poll(&state, 1, 0) > 0 && state.revents & POLLHUP;
    errno = error;
    return was_reset && connection->peer->process < boot_job.segment->plan.size;
}

void connection_close(struct connection *connection) {
    int error = errno;
    /* A forked child may hold the socket open, and with it the watch. */
    epoll_ctl(connection_events, EPOLL_CTL_DEL, connection->fd, NULL);
    close(connection->fd);
    connection->state = CONNECTION_CLOSED;
    list_remove(&connection->link);
    list_append(&closed, &connection->link);
    errno = error;
}

void connection_bury(void) {
    for (struct link *link = closed.next, *next; link != &closed; link = next) {
        next = link->next;
        free(link);
    }
    list_clear(&closed);
}

void connection_lost(const struct peer *peer, int error) {
    int64_t wait = boot_job.is_unattended ? FIRST_CAUSE_TIME / 2 : FIRST_CAUSE_TIME;
    struct timespec pause = {wait / SECONDS, wait % SECONDS};
    while (nanosleep(&pause, &pause) != 0)
        continue;
    error_fatal("look for that rank's own messages, and check the network between the hosts",
                "the connection to %s was lost: %s", process_describe(peer->process),
                strerror(error));
}
