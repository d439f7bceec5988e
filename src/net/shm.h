/* shm.h - packets between the ranks of one host, and from a rank to itself, over a ring for each
 * pair. A short payload rides in its slot. A longer one goes in pieces, through shuttles or chunks,
 * so that both cores copy at once. */
#pragma once

#include "net/copy.h"
#include "net/peer.h"

void shm_start(void);
void shm_stop(void);
void shm_open_link(struct peer *peer, int local);

/* Sends a whole packet of at most SHORTEST_PIECE bytes, or returns false and sends nothing. */
bool shm_try_send(struct peer *peer, const struct packet_header *header, const void *payload,
                  size_t length);

/* Sends some of the peer's backlog. Returns whether there was room for any. */
bool shm_flush(struct peer *peer);

/* Takes at most one slot from each watched ring: looking at the slot after it would cost a cache
 * miss that the caller, who may have what it waits for, need not pay. */
bool shm_poll(packet_handler *handler);

/* Shows what one peer has sent next, if anything, for a caller who may take it without a poll. */
bool shm_peek(struct peer *peer, struct packet *packet);
void shm_take(struct peer *peer, const struct packet *packet);

/* Polls every ring that has ever been written. */
bool shm_poll_all(packet_handler *handler);

bool shm_is_watching(void);

/* The peer, if any, with whom this rank has had nearly all its traffic since the last call. */
struct peer *shm_find_partner(int64_t *bytes);
