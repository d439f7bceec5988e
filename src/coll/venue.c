#include "coll/venue.h"

#include "base/memory.h"
#include "boot/boot.h"
#include "coll/plan.h"

enum {
    CALLS_BEFORE_BOARD = 4, /* a communicator that is hardly used is not worth one */
    CALLS_BEFORE_RETRY = 1024,
};

/* What a member brings when a board is set up. */
struct pledge {
    int sheet;
    uint32_t nonblocking_calls;
};

static bool may_have_board(struct context *context) {
    return team_hosts(context)->local_count > 1 && !boot_job.segment->plan.tcp_only;
}

static void open_board(struct context *context, const struct team *host, const int *indexes) {
    context->coll->board = board_open(host, indexes);
    context->coll->all_on_board = team_hosts(context)->count == 1;
}

void coll_start(struct context *world) {
    if (!may_have_board(world))
        return;
    struct team all = team_aside(world);
    struct levels levels = team_levels(&all, 0);
    open_board(world, &levels.host, NULL);
}

static bool is_before(uint32_t count, uint32_t other) {
    return (int32_t)(count - other) < 0;
}

struct board *venue_seek(struct context *context) {
    struct coll_state *state = context->coll;
    if (!may_have_board(context) ||
        ++state->calls_without_board % CALLS_BEFORE_RETRY != CALLS_BEFORE_BOARD)
        return NULL;
    struct team all = team_aside(context);
    struct schedule *schedule = schedule_begin_on(all, COLL_BLOCKING, NULL);
    struct team host = team_levels(&all, 0).host;
    struct pledge *pledges = memory_allocate((size_t)host.size * sizeof *pledges);
    pledges[host.rank] =
        (struct pledge){board_take_sheet(host.size), state->calls[TEAM_NONBLOCKING]};
    plan_allgather_evenly(schedule, &host, (char *)pledges, sizeof *pledges);
    schedule_end(schedule);

    int *indexes = memory_allocate((size_t)host.size * sizeof *indexes);
    bool all_have_one = true;
    state->calls_before_twin = state->calls[TEAM_NONBLOCKING];
    for (int i = 0; i < host.size; i++) {
        indexes[i] = pledges[i].sheet;
        all_have_one &= indexes[i] >= 0;
        if (is_before(state->calls_before_twin, pledges[i].nonblocking_calls))
            state->calls_before_twin = pledges[i].nonblocking_calls;
    }
    if (all_have_one)
        open_board(context, &host, indexes);
    else if (indexes[host.rank] >= 0)
        board_return_sheet(indexes[host.rank]);
    free(indexes);
    free(pledges);
    return state->board;
}

struct board *venue_of_nonblocking(struct context *context) {
    struct coll_state *state = team_state(context);
    if (!state->all_on_board)
        return NULL;
    if (likely(state->board->twin))
        return state->board->twin;
    return is_before(state->calls[TEAM_NONBLOCKING], state->calls_before_twin)
               ? NULL
               : board_open_twin(state->board);
}
