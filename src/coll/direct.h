/* direct.h - blocking collectives among the ranks of one host, straight through their board.
 * Each rank writes its data once and the others read it there: one hop, whatever their number. */
#pragma once

#include "coll/board.h"
#include "coll/coll.h"

/* Counts a blocking collective on a context without a board, and now and then tries to set one up.
 * Every rank on the host calls it at the same point. */
COLD struct board *direct_seek_board(struct context *context);

/* The board of a context's ranks on this host, or NULL when the collective must use messages. */
static inline struct board *direct_host_board(struct context *context) {
    struct board *board = team_state(context)->board;
    return likely(board) ? board : direct_seek_board(context);
}

/* The board on which a whole collective can run, or NULL. */
static inline struct board *direct_board(struct context *context, struct coll_form form) {
    if (unlikely(form.request || context_is_inter(context)))
        return NULL;
    struct coll_state *state = team_state(context);
    if (likely(state->all_on_board))
        return state->board;
    return team_hosts(context)->count == 1 ? direct_seek_board(context) : NULL;
}

static inline bool direct_can_reduce(const struct board *board, const struct reduction *reduction) {
    return board && reduction->unit <= BOARD_POST_LIMIT / 2;
}

void direct_barrier(struct board *board);
enum error direct_bcast(struct board *board, struct buffer data, int root);
enum error direct_allgather(struct board *board, struct buffer in, const struct coll_data *out);

/* in and out have blocks of one size. They may be the same. */
enum error direct_alltoall(struct board *board, const struct coll_data *in,
                           const struct coll_data *out);

/* On packed data; out may be in. root may be BOARD_EVERYONE. */
enum error direct_reduce(struct board *board, const struct reduction *reduction, struct buffer in,
                         char *out, int root);

/* Member i gets the bytes from starts[i] up to starts[i + 1]. out does not overlap in. */
enum error direct_reduce_scatter(struct board *board, const struct reduction *reduction,
                                 struct buffer in, char *out, const int64_t *starts);
