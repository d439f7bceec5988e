/* ofi.h - packets through libfabric, between the ranks of hosts whose cards offer the same fabric.
 * It stands on TCP, over which the two meet (meeting.h), and which they use if that fails. */
#pragma once

#include "net/peer.h"

/* Whether this rank has an endpoint. All but the next two calls need one. */
extern bool ofi_is_on;

/* Opens it if this host's card offers a fabric. That may fail only where the settings demand one;
 * elsewhere the job says why once, and uses TCP. */
enum error ofi_start(void);

/* Whether the ranks of this host and of another in the job are to meet. */
bool ofi_is_shared_with(int host);

/* Sends some of the peer's backlog, and returns whether any left. It needs no endpoint either. */
bool ofi_flush(struct peer *peer);

/* These two look after TCP too, but seldom while it carries nothing. */
bool ofi_poll(packet_handler *handler, bool sparingly);
bool ofi_poll_all(packet_handler *handler);

/* The last call before a sleep, which it shortens where the provider cannot end it. */
int64_t ofi_limit_sleep(int64_t limit);

/* Whether something may still happen though no rank acts. */
bool ofi_is_unsettled(void);

/* Returns when each peer has all that we sent, or has left. It needs no endpoint. */
void ofi_stop(void);
