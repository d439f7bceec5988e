/* burst.h - gathers nonblocking sends where each write is a system call. A burst is sends to one
 * peer that follow a write with no poll in between. */
#pragma once

#include "net/packet.h"

struct burst {
    int64_t held_back; /* bytes */
    unsigned written_in_poll;
    int64_t written_at;
};

/* Counted up by each poll of the network. */
extern unsigned burst_polls;

void burst_note_write(struct burst *burst, bool sent);

/* Says whether the transfer that has just joined the backlog should wait for more of its burst.
 * If so, flush_all is called within 100 microseconds, from another thread if need be. */
bool burst_holds(struct burst *burst, const struct transfer *transfer, void (*flush_all)(void));
