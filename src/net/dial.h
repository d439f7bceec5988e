/* dial.h - opens a connection to a peer. Its addresses race, each with a head start over the next
 * best, and the first to prove itself wins. When none can be reached, the job ends with a report.
 */
#pragma once

#include "net/connection.h"

/* A nonblocking socket that has begun to connect, or -1 with errno set. */
int dial_socket(const struct card_address *address, uint16_t port);

void dial_begin(struct peer *peer);

/* Gives up dialling a peer, if we are: there is a connection, or no more need for one. */
void dial_end(struct peer *peer);

/* Handles an event on a dialled connection that is not proven yet. */
void dial_on_event(struct connection *connection);

bool dial_is_pending(void);

/* Does what is due by now. Returns the nanoseconds until more is, or limit if that is less. */
int64_t dial_tick(int64_t limit);
