/* chunks.h - room in this rank's shared memory for payloads that do not fit a slot.
 *
 * All of a rank's rings draw on the same chunks, so memory follows the traffic and not the number
 * of pairs. A chunk comes back when the reader has popped the last slot that points into it. Each
 * ring can always have one, so that a reader who stays away holds up nobody else. */
#pragma once

#include "net/ring.h"

struct chunk;

/* The chunks that one ring holds, oldest first. It starts as zeros, but for writer. */
struct chunk_lease {
    struct ring_end *writer;
    struct chunk *oldest, *newest;
    int held;
    uint32_t next, end; /* the unused rest of the newest, as offsets */
    uint64_t taken;
};

/* ring_count is the most rings that will draw on the chunks. */
void chunks_start(int ring_count);
void chunks_stop(void);

/* Finds length bytes, at most a chunk's, for the slot that the ring pushes next.
 * False: there is no room until the reader pops more. */
bool chunks_take(struct chunk_lease *lease, uint32_t length, uint32_t *offset);

/* Whether the ring could take this many bytes now, in pieces. */
bool chunks_have_room(struct chunk_lease *lease, int64_t length);
