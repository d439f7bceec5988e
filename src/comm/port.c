/* The server's side of a port. */
#include "comm/port.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

#include "base/memory.h"
#include "job/network.h"
#include "msg/stall.h"
#include "msg/wait.h"
#include "net/connection.h"

/* Past this many unproven callers the oldest goes. If that was a client, it calls again. */
enum { MOST_CALLERS = 32 };

struct caller {
    int fd;
    bool answered;
    size_t held;
    struct handshake handshake;
};

struct port {
    struct port *next;
    int references;
    int listener;
    bool busy, closed; /* one thread at a time takes calls */
    struct port_address address;
    int caller_count;
    struct caller callers[MOST_CALLERS]; /* the oldest first */
};

static struct port *ports;

enum error port_open(char name[JOB_PORT_NAME_SIZE]) {
    struct port *port = memory_zeroed(1, sizeof *port);
    struct port_address *address = &port->address;
    struct card *card = memory_zeroed(card_size(1), 1);
    enum error error =
        getentropy(address->credentials.secret, PORT_KEY_SIZE)
            ? error_set(ERROR_OTHER, NULL, "no key could be made for a port: %s", strerror(errno))
            : network_open(1, false, card, &port->listener);
    if (error) {
        free(port);
    } else {
        address->port = card->ports[0];
        address->host = port_name_digest(card);
        address->credentials.size = 1;
        address->count = (int)card->address_count;
        memcpy(address->addresses, card->addresses, sizeof address->addresses);
        port_name_write(address, name);
        port->references = 1;
        LL_PREPEND(ports, port);
        stall_forbid();
    }
    free(card);
    return error;
}

static enum error find(const char *name, struct port **port) {
    struct port_address wanted;
    enum error error = port_name_read(name, &wanted);
    if (error)
        return error;
    for (*port = ports; *port; *port = (*port)->next)
        if (!memcmp((*port)->address.credentials.secret, wanted.credentials.secret, PORT_KEY_SIZE))
            return ERROR_NONE;
    error_set(ERROR_PORT, "use a port on the process that opened it, before MPI_Close_port",
              "this process has no open port of that name");
    return ERROR_PORT;
}

static void release(struct port *port) {
    if (--port->references)
        return;
    for (int i = 0; i < port->caller_count; i++)
        close(port->callers[i].fd);
    close(port->listener);
    free(port);
}

enum error port_close(const char *name) {
    struct port *port;
    enum error error = find(name, &port);
    if (error)
        return error;
    LL_DELETE(ports, port);
    stall_allow();
    port->closed = true;
    shutdown(port->listener, SHUT_RDWR); /* this wakes a thread that is taking calls */
    release(port);
    return ERROR_NONE;
}

static int remove_caller(struct port *port, int position) {
    struct caller *caller = &port->callers[position];
    int fd = caller->fd;
    memmove(caller, caller + 1, (size_t)(--port->caller_count - position) * sizeof *caller);
    return fd;
}

static void admit_caller(struct port *port) {
    int fd = connection_accept(port->listener);
    if (fd < 0)
        return;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (port->caller_count == MOST_CALLERS)
        close(remove_caller(port, 0));
    port->callers[port->caller_count++] = (struct caller){.fd = fd};
}

enum standing { UNPROVEN, PROVEN, REFUSED };

static enum standing hear(struct caller *caller, const struct job_plan *credentials) {
    struct handshake *handshake = &caller->handshake;
    void *part = caller->answered ? (void *)&handshake->proof : &handshake->hello;
    size_t size = caller->answered ? sizeof handshake->proof : sizeof handshake->hello;
    if (!dialogue_read_some(caller->fd, part, size, &caller->held))
        return REFUSED;
    if (caller->held < size)
        return UNPROVEN;
    if (caller->answered)
        return handshake_check_proof(handshake, credentials) ? PROVEN : REFUSED;
    if (!handshake_check_hello(handshake, credentials, 1))
        return REFUSED;
    handshake_make_answer(handshake, credentials, HANDSHAKE_WELCOME);
    caller->answered = true;
    caller->held = 0;
    return dialogue_write(caller->fd, &handshake->answer, sizeof handshake->answer, 0) ? UNPROVEN
                                                                                       : REFUSED;
}

/* A client of another version still gets our roster, from which it learns why it fails. */
static struct roster *swap(int fd, const struct roster *own) {
    char confirmation;
    struct roster *theirs = dialogue_read_roster(fd, DIALOGUE_FOREVER);
    if (dialogue_write(fd, own, roster_bytes(own), DIALOGUE_FOREVER) && theirs &&
        dialogue_read(fd, &confirmation, 1, DIALOGUE_FOREVER))
        return theirs;
    free(theirs);
    return NULL;
}

/* Attends to the oldest caller that has spoken. Returns a roster if that makes it the client. */
static struct roster *attend(struct port *port, const struct pollfd *callers,
                             const struct roster *own) {
    int position = 0;
    while (position < port->caller_count && !callers[position].revents)
        position++;
    if (position == port->caller_count) {
        admit_caller(port);
        return NULL;
    }
    enum standing standing = hear(&port->callers[position], &port->address.credentials);
    if (standing == UNPROVEN)
        return NULL;
    int fd = remove_caller(port, position);
    struct roster *theirs = standing == PROVEN ? swap(fd, own) : NULL;
    close(fd);
    return theirs;
}

static enum error take_calls(struct port *port, int interruption, int64_t deadline,
                             const struct roster *own, struct roster **theirs) {
    while (!*theirs) {
        struct pollfd sockets[2 + MOST_CALLERS] = {{interruption, POLLIN, 0},
                                                   {port->listener, POLLIN, 0}};
        for (int i = 0; i < port->caller_count; i++)
            sockets[2 + i] = (struct pollfd){port->callers[i].fd, POLLIN, 0};
        if (!dialogue_await(sockets, 2 + port->caller_count, deadline))
            return error_set(ERROR_PORT, "start the client sooner, or raise the info key timeout",
                             "no client connected in time");
        if (port->closed)
            return error_set(ERROR_PORT, NULL, "another thread closed the port");
        if (sockets[0].revents)
            return ERROR_PENDING;
        *theirs = attend(port, sockets + 2, own);
    }
    return ERROR_NONE;
}

static bool is_free(void *port) {
    return !((struct port *)port)->busy;
}

enum error port_answer(const char *name, int interruption, int64_t deadline,
                       const struct roster *own, struct roster **theirs) {
    struct port *port;
    enum error error = find(name, &port);
    if (error)
        return error;
    port->references++;
    wait_until(is_free, port);
    port->busy = true;
    error = take_calls(port, interruption, deadline, own, theirs);
    port->busy = false;
    wait_notify();
    release(port);
    return error;
}
