/* channel.h - carries messages between an agent and its parent, over a remote shell's standard
 * streams. It never blocks and always reads; the users' bytes are limited by credit, so a heartbeat
 * or a signal never waits behind much. */
#pragma once

#include <stdbool.h>

#include "job/gate.h"
#include "launch/message.h"

struct channel;

enum channel_end { CHANNEL_CLOSED, CHANNEL_SILENT, CHANNEL_GARBLED };

struct channel_events {
    /* For the parent's end, else NULL: the agent has announced its version. Whatever the login
     * shell printed before that was skipped. Heartbeats start here. */
    void (*greeted)(void *owner, const char *version);
    void (*received)(void *owner, const struct message *message);
    void (*ended)(void *owner, enum channel_end end); /* the channel has been closed */
};

/* Takes over the descriptors, which may be the same. The agent's end announces itself. */
struct channel *channel_open(int input, int output, const struct channel_events *events,
                             void *owner);

/* The same over a TCP connection, on which all is encrypted. The parent may keep the agent
 * waiting for its first word, as long as its host is there. */
struct channel *channel_open_sealed(const struct gate_link *link,
                                    const struct channel_events *events, void *owner);

/* Does nothing once the channel is closed. */
void channel_send(struct channel *channel, const struct message *message);

/* The same for a large message that goes to many channels. They share one copy of its body, which
 * the caller may free at once. */
struct evbuffer;
void channel_send_shared(struct channel *channel, const struct message *message,
                         struct evbuffer *body);

/* Calls back once all that was sent has left. */
void channel_when_sent(struct channel *channel, void (*sent)(void));

/* The other end counts as silent after this long; 0 for never. It starts as the setting says. */
void channel_set_patience(struct channel *channel, int seconds);

/* No event follows. It may be called from a callback, and again: the memory is kept. */
void channel_close(struct channel *channel);
