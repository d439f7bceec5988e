/* venue.h - finds the board, if any, on which a context's collectives run. Every rank of the host
 * asks at the same points, and gets the same answer. */
#pragma once

#include "coll/board.h"
#include "coll/coll.h"

/* Counts a blocking collective on a context without a board, and now and then tries to set one up.
 */
COLD struct board *venue_seek(struct context *context);

/* For a blocking collective: the board of the ranks on this host, or NULL. */
static inline struct board *venue_on_host(struct context *context) {
    struct board *board = team_state(context)->board;
    return likely(board) ? board : venue_seek(context);
}

/* Nonblocking collectives have a board of their own, since programs start them before a blocking
 * one on some ranks and after it on the rest. Persistent ones start in any order, and have none. */
struct board *venue_of_nonblocking(struct context *context);

/* The board on which a whole collective can run, or NULL. */
static inline struct board *venue_of(struct context *context, struct coll_form form) {
    if (unlikely(form.persistent || context_is_inter(context)))
        return NULL;
    if (form.request)
        return venue_of_nonblocking(context);
    struct coll_state *state = team_state(context);
    if (likely(state->all_on_board))
        return state->board;
    return team_hosts(context)->count == 1 ? venue_seek(context) : NULL;
}
