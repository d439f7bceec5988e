/* listen.h - takes the connections that other ranks dial, and drops those of strangers. */
#pragma once

#include "net/connection.h"

void listen_start(int listener);
void listen_stop(void);

/* Handles an event on the listener, or on an accepted connection that is not proven yet. */
void listen_on_event(struct connection *connection);
