#include "base/numbers.h"
#include "coll/operands.h"
#include "coll/plan.h"

enum {
    FEW_RANKS = 16,
    FEW_RANKS_CROWDED = 4,
    SHORT_TOTAL = 16 << 10,
    LOPSIDED = 4,
    SEGMENTS_TOTAL = 256 << 10
};

static struct buffer segment_of(struct buffer in, const int64_t *starts, int member,
                                int64_t position, int64_t length) {
    int64_t start = min64(starts[member] + position, starts[member + 1]);
    return blocks_slice(in, start, min64(start + length, starts[member + 1]));
}

/* Each rank gets every other's part of its block, and folds them: on one host, a segment at a time,
 * while they are in its cache. */
static void fold_own_block(struct schedule *schedule, struct buffer in, struct buffer out,
                           const int64_t *starts, int64_t longest) {
    const struct team *team = &schedule->all;
    int64_t length = longest;
    if (schedule->reduction.kernel && team_hosts(team->context)->count == 1)
        length =
            round_up(max64(SEGMENTS_TOTAL / team->size, SHORT_TOTAL), schedule->reduction.unit);
    char *room = schedule_scratch(schedule, (team->size - 1) * min64(length, out.size));
    for (int64_t position = 0; position < longest; position += length) {
        for (int turn = 1; turn < team->size; turn++) {
            int to = (team->rank + turn) % team->size;
            struct buffer given = segment_of(in, starts, to, position, length);
            if (given.size)
                schedule_send(schedule, team, to, given);
        }
        struct buffer own = segment_of(in, starts, team->rank, position, length);
        if (own.size)
            plan_fold_from_all(schedule, team, own, room, out.address + position);
        schedule_await_all(schedule);
    }
}

/* Everyone gets the whole result, and keeps its block. That suits short data, two groups, and a
 * block so much longer than the rest that a copy of it from every rank would not fit. */
static void keep_own_block(struct schedule *schedule, struct buffer in, struct buffer out,
                           int64_t start) {
    struct buffer whole = buffer_of_bytes(schedule_scratch(schedule, in.size), in.size);
    if (context_is_inter(schedule->all.context)) {
        struct team local = schedule_local_team(schedule);
        plan_reduce_across(schedule, &local, in, 0, 0, whole);
        plan_bcast(schedule, &local, whole, 0);
    } else {
        plan_allreduce(schedule, &schedule->all, in, whole.address);
    }
    schedule_copy(schedule, out, blocks_slice(whole, start, start + out.size));
}

enum error coll_reduce_scatter(const struct coll_operands *operands, struct context *context,
                               struct coll_form form) {
    struct reduction reduction;
    enum error error = reduction_prepare(&reduction, operands->op, operands->type);
    if (error)
        return error;
    struct board *board = venue_of(context, form);
    struct direct call;
    struct schedule *schedule = schedule_begin(context, form, &reduction);
    int size = context->group->size, rank = context->rank;
    int64_t *starts = (void *)schedule_scratch(schedule, (size + 1) * (int64_t)sizeof *starts);
    int64_t total_count = starts[0] = 0, longest = 0;
    for (int i = 0; i < size; i++) {
        total_count += operands->counts ? operands->counts[i] : operands->count;
        starts[i + 1] = total_count * operands->type->size;
        longest = max64(longest, starts[i + 1] - starts[i]);
    }

    struct buffer in = schedule_packed(schedule, operands_in(operands, total_count));
    struct buffer out =
        operands_out(operands, operands->counts ? operands->counts[rank] : operands->count);
    struct buffer result = operands->in == COLL_IN_PLACE
                               ? buffer_of_bytes(schedule_scratch(schedule, out.size), out.size)
                               : schedule_room_for(schedule, out);
    int few = team_is_crowded(context) ? FEW_RANKS_CROWDED : FEW_RANKS;
    if (direct_can_divide(board) && reduction.kernel)
        schedule_direct(
            schedule, direct_reduce_scatter(&call, board, &reduction, in, result.address, starts));
    else if (context_is_inter(context) || (size > few && in.size <= SHORT_TOTAL) ||
             (reduction.kernel && longest > in.size / size * LOPSIDED))
        keep_own_block(schedule, in, result, starts[rank]);
    else
        fold_own_block(schedule, in, result, starts, longest);
    schedule_copy(schedule, out, result);
    return schedule_end(schedule);
}
