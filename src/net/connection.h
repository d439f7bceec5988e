/* connection.h - the sockets of the TCP transport, and what it keeps about each peer. */
#pragma once

#include "job/handshake.h"
#include "net/burst.h"
#include "net/peer.h"

/* What precedes each payload in the stream. */
struct __attribute__((packed)) frame {
    uint32_t length;
    struct packet_header header;
};

enum connection_state {
    CONNECTION_LISTENING,
    CONNECTION_DIALLING,
    CONNECTION_AWAITING_ANSWER,
    CONNECTION_AWAITING_HELLO,
    CONNECTION_AWAITING_PROOF,
    CONNECTION_PROVEN,
    CONNECTION_CLOSED, /* events for it may still be on their way */
};

struct connection {
    struct link link; /* in the list for its state */
    int fd;
    enum connection_state state;
    bool wants_room;   /* it is watched for writing too */
    bool outward;      /* it is, or came through, the listener for other jobs */
    struct peer *peer; /* NULL until a hello names it */
    int address;       /* of a dialled one, on the peer's card */
    size_t held;       /* bytes that we have of a handshake message or of unfinished */
    union {
        struct handshake handshake;
        char unfinished[sizeof(struct frame) + SLOT_PAYLOAD]; /* a packet cut off by a read */
    };
};

struct tcp_link {
    /* We read every proven connection, and write to the first. Two ranks that dial each other at
     * the same moment nearly always agree on one, but need not. */
    struct connection *out;
    struct dial *dial;
    bool hung_up;
    size_t frame_sent; /* bytes of the frame of the first packet in the backlog */
    struct burst burst;
};

extern int connection_events; /* the epoll descriptor */
extern struct link connections_proven;

struct tcp_link *connection_link(struct peer *peer);

/* For when descriptors have run out: raises the soft limit on them, or ends the job. */
void connection_raise_file_limit(void);

/* Accepts a socket, raising that limit if that is what it takes. */
int connection_accept(int listener);

/* Takes over a socket and watches it. It starts out in no list. */
struct connection *connection_open(int fd, enum connection_state state);
void connection_watch_for_room(struct connection *connection, bool wanted);

/* Reads more of a handshake message. Returns whether it is whole; closes on failure. */
bool connection_read_part(struct connection *connection, void *message, size_t size);

/* A fresh socket has room for a handshake message. Closes on failure. */
bool connection_write_part(struct connection *connection, const void *message, size_t size);

void connection_prove(struct connection *connection);

/* Its memory stays until connection_bury. errno is kept. */
void connection_close(struct connection *connection);
void connection_bury(void);

/* Whether a connection that has ended did so because a rank died which no launcher will report. */
bool connection_shows_death(const struct connection *connection);

/* Ends the job, but first gives the launcher time to report why the peer is gone. */
COLD _Noreturn void connection_lost(const struct peer *peer, int error);
