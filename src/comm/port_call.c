/* The client's side of a port. Its addresses race, and the first to answer with the key wins. */
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "base/settings.h"
#include "comm/port.h"
#include "job/network.h"
#include "net/contact.h"
#include "net/dial.h"

enum { MOST_CALLS = 32 }; /* a crowded server hangs up on some of its callers */

struct attempt {
    bool greeted;
    size_t held;
    struct handshake handshake;
};

struct race {
    const struct port_address *address;
    struct pollfd sockets[CARD_ADDRESSES]; /* fd is -1 once an attempt has failed */
    struct attempt attempts[CARD_ADDRESSES];
    int running, greeted;
    int failure; /* the most telling errno */
};

static void drop(struct race *race, int lane) {
    if (race->failure != ECONNRESET && (race->failure != ECONNREFUSED || errno == ECONNRESET))
        race->failure = errno;
    if (race->sockets[lane].fd >= 0)
        close(race->sockets[lane].fd);
    race->sockets[lane].fd = -1;
    race->greeted -= race->attempts[lane].greeted;
    race->running--;
}

/* If connecting failed, the write fails with the reason. */
static void greet(struct race *race, int lane) {
    struct pollfd *socket = &race->sockets[lane];
    struct handshake *handshake = &race->attempts[lane].handshake;
    handshake_make_hello(handshake, &race->address->credentials, 0, 1, false);
    if (!dialogue_write(socket->fd, &handshake->hello, sizeof handshake->hello, 0)) {
        drop(race, lane);
        return;
    }
    setsockopt(socket->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    socket->events = POLLIN;
    race->attempts[lane].greeted = true;
    race->greeted++;
}

/* Returns whether this lane has won. */
static bool hear(struct race *race, int lane) {
    struct attempt *attempt = &race->attempts[lane];
    struct handshake *handshake = &attempt->handshake;
    int fd = race->sockets[lane].fd;
    if (dialogue_read_some(fd, &handshake->answer, sizeof handshake->answer, &attempt->held)) {
        if (attempt->held < sizeof handshake->answer)
            return false;
        errno = ECONNRESET;
        handshake_make_proof(handshake, &race->address->credentials);
        if (handshake_check_answer(handshake, &race->address->credentials) &&
            dialogue_write(fd, &handshake->proof, sizeof handshake->proof, 0))
            return true;
    }
    drop(race, lane);
    return false;
}

/* Returns the winning lane, or -1. A server whose host took the call may be busy for long. */
static int run(struct race *race, int64_t deadline) {
    int64_t patience = setting_number(SETTING_CONNECT_TIMEOUT) * SECONDS;
    int64_t reach_by = min64(deadline, clock_now() + max64(patience, SECONDS));
    while (race->running) {
        if (!dialogue_await(race->sockets, race->address->count,
                            race->greeted ? deadline : reach_by)) {
            if (race->greeted || !race->failure)
                race->failure = race->greeted ? ETIMEDOUT : EHOSTUNREACH;
            return -1;
        }
        for (int lane = 0; lane < race->address->count; lane++) {
            if (race->sockets[lane].revents && !race->attempts[lane].greeted)
                greet(race, lane);
            else if (race->sockets[lane].revents && hear(race, lane))
                return lane;
        }
    }
    return -1;
}

/* Returns a proven socket, or -1 with errno set. */
static int reach(const struct port_address *address, int64_t deadline) {
    struct race race = {.address = address, .running = address->count};
    for (int lane = 0; lane < address->count; lane++) {
        int fd = dial_socket(&address->addresses[lane], address->port);
        race.sockets[lane] = (struct pollfd){fd, POLLOUT, 0};
        if (fd < 0)
            drop(&race, lane);
    }
    int winner = run(&race, deadline);
    for (int lane = 0; lane < address->count; lane++)
        if (lane != winner && race.sockets[lane].fd >= 0)
            close(race.sockets[lane].fd);
    errno = race.failure;
    return winner < 0 ? -1 : race.sockets[winner].fd;
}

/* Returns 0 or an errno. */
static int call(const struct port_address *address, int64_t deadline, const struct roster *own,
                struct roster **theirs) {
    int fd = reach(address, deadline);
    if (fd < 0)
        return errno;
    bool done = dialogue_write(fd, own, roster_bytes(own), deadline) &&
                (*theirs = dialogue_read_roster(fd, deadline)) &&
                dialogue_write(fd, "", 1, deadline);
    int failure = done ? 0 : errno == EPIPE ? ECONNRESET : errno;
    close(fd);
    if (failure) {
        free(*theirs);
        *theirs = NULL;
    }
    return failure;
}

static enum error explain(const struct port_address *address, int failure) {
    char host[NETWORK_TEXT_SIZE];
    network_address_text(&address->addresses[0], host);
    switch (failure) {
    case ETIMEDOUT:
        return error_set(
            ERROR_PORT, "to wait longer, set the info key timeout or MUSTER_PORT_TIMEOUT",
            "port %d at %s is open, but its server did not call MPI_Comm_accept in time",
            address->port, host);
    case ECONNREFUSED:
    case ECONNRESET:
        return error_set(ERROR_PORT, "get the name from a server that is running now",
                         "port %d at %s %s", address->port, host,
                         failure == ECONNRESET ? "does not take the key in that name"
                                               : "is closed, or its server has ended");
    case EPROTO:
        return error_set(ERROR_PORT, "run both sides with the same installation",
                         "the server at %s uses another version of Muster", host);
    default:
        return error_set(ERROR_PORT,
                         "if a firewall is in the way, name its open ports in the server's "
                         "MUSTER_PORT_RANGE; MUSTER_INTERFACES chooses the network",
                         "port %d at %s cannot be reached: %s", address->port, host,
                         strerror(failure));
    }
}

enum error port_call(const char *name, int64_t deadline, const struct roster *own,
                     struct roster **theirs) {
    struct port_address address;
    enum error error = port_name_read(name, &address);
    if (error)
        return error;
    if (address.host == port_name_digest(&contact_own_card()->site.card)) {
        address.count = 1;
        address.addresses[0] = (struct card_address){.bytes = {[10] = 0xff, 0xff, 127, 0, 0, 1}};
    }
    int failure = ECONNRESET;
    for (int calls = 0; failure == ECONNRESET && calls < MOST_CALLS; calls++)
        failure = call(&address, deadline, own, theirs);
    return failure ? explain(&address, failure) : ERROR_NONE;
}
