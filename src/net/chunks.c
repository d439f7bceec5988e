#include "net/chunks.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "job/segment.h"

enum {
    LEASE_LIMIT = SEGMENT_SHARED_CHUNKS / 4,
    GROWTH_PERIOD = 16, /* chunks that a ring goes through before it may keep one more */
    SWEEP_LENGTH = 4,
    FRUGAL_CHUNKS = SEGMENT_SHARED_CHUNKS / 2,
};

struct chunk {
    struct chunk *next;
    struct chunk_lease *lease;
    uint32_t last_use; /* the stamp of the last slot that points into it */
};

static struct chunk *chunks, *spare;
static int touched;  /* chunks beyond this have never been used, and cost no memory */
static int borrowed; /* chunks that rings hold besides their first */
static int sweep_hand;
static bool is_frugal; /* among many rings, only a first chunk may add to FRUGAL_CHUNKS */

void chunks_start(int ring_count) {
    chunks = memory_allocate((size_t)(SEGMENT_SHARED_CHUNKS + ring_count) * sizeof *chunks);
    spare = NULL;
    touched = borrowed = sweep_hand = 0;
    is_frugal = ring_count > SEGMENT_FEW_RANKS;
}

void chunks_stop(void) {
    free(chunks);
    chunks = NULL;
}

/* Stamps wrap round, and any number of short messages may have passed since its last use. */
static bool is_unread(const struct chunk *chunk, const struct ring_end *writer) {
    return writer->count - chunk->last_use < writer->count - writer->credited;
}

static void reclaim(struct chunk_lease *lease) {
    ring_refresh(lease->writer);
    while (lease->held && !is_unread(lease->oldest, lease->writer)) {
        struct chunk *chunk = lease->oldest;
        lease->oldest = chunk->next;
        *chunk = (struct chunk){.next = spare};
        spare = chunk;
        if (--lease->held)
            borrowed--;
        else
            lease->end = lease->next;
    }
}

static void sweep(int length) {
    for (int i = 0; i < length && (i < SWEEP_LENGTH || !spare); i++) {
        sweep_hand = (sweep_hand + 1) % touched;
        if (chunks[sweep_hand].lease)
            reclaim(chunks[sweep_hand].lease);
    }
}

/* Reclaiming costs a cache miss and a new chunk costs page faults, so a ring starts by reusing two
 * chunks and keeps more only as its traffic pays for them. */
static NOINLINE bool add_chunk(struct chunk_lease *lease) {
    if (lease->held >= min64(2 + (int64_t)(lease->taken / GROWTH_PERIOD), LEASE_LIMIT) ||
        borrowed == SEGMENT_SHARED_CHUNKS)
        reclaim(lease);
    if (!spare && touched >= (is_frugal ? FRUGAL_CHUNKS : SEGMENT_SHARED_CHUNKS)) {
        if (is_frugal)
            reclaim(lease);
        sweep(is_frugal && !lease->held ? touched : SWEEP_LENGTH);
        if (is_frugal && !spare && lease->held)
            return false;
    }
    if (lease->held == LEASE_LIMIT || (lease->held && borrowed == SEGMENT_SHARED_CHUNKS))
        return false;

    struct chunk *chunk = spare ? spare : &chunks[touched++];
    spare = spare ? spare->next : NULL;
    *chunk = (struct chunk){.lease = lease};
    if (lease->held++) {
        lease->newest->next = chunk;
        borrowed++;
    } else {
        lease->oldest = chunk;
    }
    lease->newest = chunk;
    lease->taken++;
    lease->next = (uint32_t)(chunk - chunks) * SEGMENT_CHUNK_SIZE;
    lease->end = lease->next + SEGMENT_CHUNK_SIZE;
    return true;
}

bool chunks_take(struct chunk_lease *lease, uint32_t length, uint32_t *offset) {
    if (length > lease->end - lease->next && !add_chunk(lease))
        return false;
    *offset = lease->next;
    lease->next += (uint32_t)round_up(length, CACHE_LINE);
    lease->newest->last_use = lease->writer->count + 1;
    return true;
}

static bool fits(const struct chunk_lease *lease, int count) {
    return lease->held + count <= LEASE_LIMIT && borrowed + count <= SEGMENT_SHARED_CHUNKS;
}

bool chunks_have_room(struct chunk_lease *lease, int64_t length) {
    int count = (int)divide_up(length, SEGMENT_CHUNK_SIZE);
    if (!fits(lease, count))
        reclaim(lease);
    return fits(lease, count);
}
