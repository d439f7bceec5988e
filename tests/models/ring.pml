/* A ring of two slots with its credit, whose payloads may lie in a chunk: each arrives whole and
 * in order, and no memory is written while it may still be read.
 *
 * Order: PUSH net/ring.h ring_push store stamp
 * Order: PEEK net/ring.h ring_peek load stamp
 * Order: CREDIT net/ring.h ring_credit store popped
 * Order: REFRESH net/ring.h ring_refresh load popped
 * Flaw: CREDIT_BEFORE_READING
 * Flaw: ONE_SLOT_TOO_MANY
 * Flaw: CHUNK_RECLAIMED_EARLY */
#define THREADS 2
#define SLOTS 2
#define MESSAGES 5
#define STAMP(count) ((count) % SLOTS)
#define POPPED 2
#define SLOT(count) (3 + (count) % SLOTS)
#define CHUNK 5
#define WORDS 6
#include "memory.pml"

byte payloads[WORDS];
bool in_chunk[WORDS];

active proctype writer() {
    byte me = 0, count, credited, last_use;
    START;
    do
    :: count == MESSAGES -> break
    :: count < MESSAGES -> load(credited, POPPED, REFRESH)
    :: count < MESSAGES && count - credited < SLOTS + ONE_SLOT_TOO_MANY ->
        if
        :: count - last_use >= count - credited - CHUNK_RECLAIMED_EARLY ->
            touch(CHUNK); payloads[CHUNK] = count; last_use = count + 1
        :: skip
        fi;
        touch(SLOT(count)); payloads[SLOT(count)] = count;
        in_chunk[SLOT(count)] = last_use == count + 1;
        store(STAMP(count), count + 1, PUSH); count++
    od;
    END
}

active proctype reader() {
    byte me = 1, count, stamp;
    START;
    for (count : 0 .. MESSAGES - 1) {
        do :: stamp == count + 1 -> break :: else -> load(stamp, STAMP(count), PEEK) od;
        if :: CREDIT_BEFORE_READING -> store(POPPED, count + 1, CREDIT) :: else fi;
        touch(SLOT(count)); assert(payloads[SLOT(count)] == count);
        if
        :: in_chunk[SLOT(count)] -> touch(CHUNK); assert(payloads[CHUNK] == count)
        :: else
        fi;
        if /* in batches, but at once for a chunk */
        :: store(POPPED, count + 1, CREDIT)
        :: !in_chunk[SLOT(count)] && count % 2 == 0
        fi
    }
    END
}
