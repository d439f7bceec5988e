/* tcp.h - packets to and from the ranks of other hosts. Connections open on first use; a packet
 * stays in its peer's backlog until one is proven. */
#pragma once

#include "net/peer.h"

/* events receives a descriptor that is readable whenever tcp_poll_all has something to do. */
enum error tcp_start(int *events);
void tcp_expect_hangups(void);

/* Makes these poll events on some other descriptor end a sleep too. With none, that stops. */
void tcp_watch(int fd, unsigned events);

/* Half-closes each connection, and reads it until it ends or the other host has all that we sent:
 * closing one with unread data would reset it, and throw away what we sent last. */
void tcp_stop(void);

/* Writes some of the peer's backlog. Returns whether the socket took any. */
bool tcp_flush(struct peer *peer);

/* With sparingly, most calls do nothing, so that system calls do not slow local messages. */
bool tcp_poll(packet_handler *handler, bool sparingly);
bool tcp_poll_all(packet_handler *handler);

/* Whether a connection that is still open has brought the latest ones. */
bool tcp_carries_packets(void);

int64_t tcp_limit_sleep(int64_t limit);
