/* pull.h - reads a local peer's memory without its help, where the kernel allows that. */
#pragma once

#include "net/peer.h"

/* Lets the job's other ranks read this one. */
void pull_start(void);

static inline bool pull_may_work(const struct peer *peer) {
    return peer->route == ROUTE_SHM && peer->shm.pull != PULL_REFUSED;
}

/* Whether the peer is outside the blocking calls, in which it would send the data itself. */
static inline bool pull_peer_is_away(const struct peer *peer) {
    return !atomic_load_explicit(&peer->shm.seat->waiting, memory_order_relaxed);
}

/* Whether the kernel lets this process both read and write the peer's memory. It asks anew. */
bool pull_is_mutual(const struct peer *peer);

/* Copies at most a gigabyte between bytes and such a peer's memory at address. */
bool pull_get(const struct peer *peer, uint64_t address, void *bytes, int64_t length);
bool pull_put(const struct peer *peer, uint64_t address, const void *bytes, int64_t length);

/* Copies length bytes from position on, out of the peer's memory at address and into data.
 * True only if that worked and the peer has sent nothing that is still unread. So data that the
 * peer has yet to send was read before it could have finished sending, and reused the memory.
 * After false, that part of data may hold anything. */
bool pull_read(struct peer *peer, uint64_t address, const struct buffer *data, int64_t position,
               int64_t length);
