/* listen.h - takes the connections that other ranks dial, and drops those of strangers. */
#pragma once

#include "net/connection.h"

/* An outward listener is for the processes of other jobs. There is at most one of each kind. */
void listen_start(int listener, bool outward);
void listen_stop(void);

/* Handles an event on the listener, or on an accepted connection that is not proven yet. */
void listen_on_event(struct connection *connection);
