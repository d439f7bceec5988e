/* statement.h - what a rank that has long waited in vain tells its agent, in the host's segment.
 *
 * A rank is stalled from a look for work that finds none until the next thing that it does. The
 * agent asks by raising the segment's question. A rank answers only after a whole fruitless look
 * that began after it had read the question. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    STATEMENT_FRAMES = 40,
    STATEMENT_TEXT_SIZE = 1024,
    STATEMENT_MARK = '\1', /* precedes a number in the text that often differs between ranks */
};

/* Why a job that stands still may not be ended. */
enum { DOUBT_THREADS = 1, DOUBT_TRACED = 2 };

/* What was sent, less what was received. Over a job, both are 0 when nothing is on its way. */
struct balance {
    uint64_t bytes; /* over TCP, with the units of libfabric's lanes */
    uint32_t slots; /* of rings */
};

struct statement {
    /* Odd while the rank is stalled, and never the same in two stalls. The next three members
     * change only while it is even. */
    atomic_uint_least64_t epoch;
    struct balance balance;
    uint32_t doubts;
    bool is_gone;       /* the process has left the job for good */
    atomic_uint answer; /* to this question */

    /* Written only when the rank is asked. */
    atomic_uint_least64_t described; /* the epoch that the rest describes */
    int32_t awaited;                 /* a rank that it waits for, or -1 */
    int32_t frame_count;
    uint64_t frames[STATEMENT_FRAMES]; /* return addresses, the innermost first */
    char text[STATEMENT_TEXT_SIZE];    /* whole lines */
};

static inline bool statement_is_stalled(uint64_t epoch) {
    return epoch % 2;
}
