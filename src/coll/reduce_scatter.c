#include "base/numbers.h"
#include "coll/operands.h"
#include "coll/plan.h"

enum { FEW_RANKS = 16, SHORT_TOTAL = 16 << 10, LOPSIDED = 4 };

/* Each rank gets every other's part of its block, and folds them. */
static void fold_own_block(struct schedule *schedule, struct buffer in, struct buffer out,
                           const int64_t *starts) {
    const struct team *team = &schedule->all;
    const char **parts = (void *)schedule_scratch(schedule, team->size * (int64_t)sizeof *parts);
    char *room = schedule_scratch(schedule, (team->size - 1) * out.size);
    parts[team->rank] = blocks_slice(in, starts[team->rank], 0).address;
    for (int turn = 1; turn < team->size && out.size; turn++, room += out.size) {
        int from = (team->rank - turn + team->size) % team->size;
        parts[from] = room;
        schedule_receive(schedule, team, from, buffer_of_bytes(room, out.size));
    }
    for (int turn = 1; turn < team->size; turn++) {
        int to = (team->rank + turn) % team->size;
        if (starts[to] < starts[to + 1])
            schedule_send(schedule, team, to, blocks_slice(in, starts[to], starts[to + 1]));
    }
    schedule_await_all(schedule);
    schedule_fold(schedule, out.address, parts, team->size, out.size);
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
    struct board *board = direct_board(context, form);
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
    if (board && reduction.kernel)
        schedule_note(schedule,
                      direct_reduce_scatter(board, &reduction, in, result.address, starts));
    else if (context_is_inter(context) || (size > FEW_RANKS && in.size <= SHORT_TOTAL) ||
             (reduction.kernel && longest > in.size / size * LOPSIDED))
        keep_own_block(schedule, in, result, starts[rank]);
    else
        fold_own_block(schedule, in, result, starts);
    schedule_copy(schedule, out, result);
    return schedule_end(schedule);
}
