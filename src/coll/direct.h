/* direct.h - collectives among the ranks of one host, straight through a board. Each rank writes
 * its data once and the others read it there: one hop, whatever their number.
 *
 * A collective is a series of rounds, one for each step of the board. On a board that does not
 * wait, a round pauses instead, and goes on when it is called again. */
#pragma once

#include "coll/blocks.h"
#include "coll/board.h"

enum {
    DIRECT_EXTRA_READS = 8 << 10, /* bytes that are cheaper to read than a second step is */
    DIRECT_EXTRA_READS_CROWDED = 64 << 10,
    DIRECT_DECLINED_FROM = 64 << 10,
    DIRECT_DECLINING = -1, /* in place of a total; compared without sign, it fits no buffer */
};

struct direct {
    bool (*round)(struct direct *call); /* false: it has paused */
    struct board *board;
    int root;                         /* or BOARD_EVERYONE */
    struct buffer data;               /* what this rank has or gets in one piece */
    const struct coll_data *in, *out; /* what it has or gets in blocks */
    const struct reduction *reduction;
    char *result;
    const int64_t *starts;

    /* How far it has got. */
    int64_t position, longest;
    bool posted, collecting, done;
    struct {
        bool found;
        int rank;
        int64_t sent, expected;
    } mismatch;
};

bool direct_barrier_round(struct direct *call);
bool direct_bcast_round(struct direct *call);
bool direct_scatter_round(struct direct *call);
bool direct_allgather_round(struct direct *call);
bool direct_alltoall_round(struct direct *call);
bool direct_reduce_round(struct direct *call);
bool direct_reduce_scatter_round(struct direct *call);

static inline struct direct direct_barrier(struct board *board) {
    return (struct direct){direct_barrier_round, board, .root = BOARD_EVERYONE};
}

static inline struct direct direct_bcast(struct board *board, struct buffer data, int root) {
    return (struct direct){direct_bcast_round, board, root, .data = data};
}

/* Only the root has in, whose blocks have one size. */
static inline struct direct direct_scatter(struct board *board, const struct coll_data *in,
                                           struct buffer out, int root) {
    return (struct direct){direct_scatter_round, board, root, out, .in = in};
}

static inline struct direct direct_allgather(struct board *board, struct buffer in,
                                             const struct coll_data *out) {
    return (struct direct){direct_allgather_round, board, BOARD_EVERYONE, in, .out = out};
}

/* in and out have blocks of one size. They may be the same. */
static inline struct direct direct_alltoall(struct board *board, const struct coll_data *in,
                                            const struct coll_data *out) {
    return (struct direct){direct_alltoall_round, board, BOARD_EVERYONE, .in = in, .out = out};
}

/* On packed data; out may be in. */
static inline struct direct direct_reduce(struct board *board, const struct reduction *reduction,
                                          struct buffer in, char *out, int root) {
    return (struct direct){direct_reduce_round,    board,        root, in,
                           .reduction = reduction, .result = out};
}

/* Member i gets the bytes from starts[i] up to starts[i + 1]. out does not overlap in. */
static inline struct direct direct_reduce_scatter(struct board *board,
                                                  const struct reduction *reduction,
                                                  struct buffer in, char *out,
                                                  const int64_t *starts) {
    return (struct direct){direct_reduce_scatter_round, board,         BOARD_EVERYONE,  in,
                           .reduction = reduction,      .result = out, .starts = starts};
}

/* Whether each member can have a part of one post. board may be NULL, here and below. */
static inline bool direct_can_divide(const struct board *board) {
    return board && board->size <= BOARD_POST_LIMIT / (4 * CACHE_LINE);
}

/* A user's function gets all the data at once, so each member would have to read every post. Other
 * threads run during it, and would take up a paused round. */
static inline bool direct_can_reduce(const struct board *board, const struct reduction *reduction) {
    return direct_can_divide(board) &&
           (likely(reduction->kernel) ||
            (board->waits && (board->size - 1) * reduction->unit <= DIRECT_EXTRA_READS_CROWDED));
}

/* Long data on a device travels better in messages. Its rank cannot choose those alone, so in a
 * blocking call it declines in place of its first post. Every rank that reads that post ends with
 * DIRECT_DECLINED, and all start again with messages. root is the only one to post, or everyone. */
#define DIRECT_DECLINED ERROR_PENDING

static inline bool direct_should_decline(struct buffer data, struct coll_form form) {
    return buffer_is_on_device(&data) && data.size > DIRECT_DECLINED_FROM && !form.request;
}

COLD enum error direct_decline(struct board *board, int root);

/* The error of a call that is done. */
static inline enum error direct_outcome(const struct direct *call) {
    if (likely(!call->mismatch.found))
        return ERROR_NONE;
    return call->mismatch.sent == DIRECT_DECLINING
               ? DIRECT_DECLINED
               : blocks_mismatch(call->mismatch.rank, call->mismatch.sent, call->mismatch.expected);
}

/* On a board that waits. */
static ALWAYS_INLINE enum error direct_run(struct direct call) {
    bool (*round)(struct direct *) = call.round;
    do
        round(&call);
    while (unlikely(!call.done));
    return direct_outcome(&call);
}

/* On a board that does not: runs a call after those that were started before it. The call and
 * what it points to must last until the request completes. */
struct request *direct_start(struct direct *call);

/* If a pending request is one of those: its context, and the rank there that it waits for. */
struct context *direct_awaits(struct request *request, int *rank);
