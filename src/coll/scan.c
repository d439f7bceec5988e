#include "base/numbers.h"
#include "coll/operands.h"
#include "coll/plan.h"

enum { FEW_RANKS = 4, SEGMENT = 32 << 10, SEGMENTS_IN_FLIGHT = 16 };

struct scan {
    struct schedule *schedule;
    const struct team *team;
    struct buffer in, out; /* packed; they may be the same */
    bool inclusive;
};

static int member_at(const struct team *team, int64_t rank) {
    return 0 <= rank && rank < team->size ? (int)rank : RANK_NULL;
}

/* One segment of a chain. sum has room for a result that is passed on but not kept. */
static void pass_on(const struct scan *scan, int64_t start, int64_t end, struct buffer sum) {
    struct schedule *schedule = scan->schedule;
    int rank = scan->team->rank, next = member_at(scan->team, rank + 1);
    struct buffer in = blocks_slice(scan->in, start, end),
                  out = blocks_slice(scan->out, start, end);
    if (rank == 0) {
        schedule_send(schedule, scan->team, next, in);
        if (scan->inclusive)
            schedule_copy(schedule, out, in);
        return;
    }
    if (in.address == out.address) {
        schedule_copy(schedule, sum, in);
        in = sum;
    }
    schedule_take(schedule, scan->team, rank - 1, out);
    sum = scan->inclusive ? out : sum;
    if (scan->inclusive || next != RANK_NULL)
        schedule_reduce(schedule, sum.address, out.address, in.address, in.size);
    schedule_send(schedule, scan->team, next, sum);
}

/* The least work there can be, and long data keeps every rank busy with another segment. */
static void chain(const struct scan *scan) {
    int64_t length = scan->in.size,
            segment =
                length <= SEGMENT ? length : round_up(SEGMENT, scan->schedule->reduction.unit);
    int64_t window = min64(length, SEGMENTS_IN_FLIGHT * segment);
    bool needs_room = !scan->inclusive || scan->in.address == scan->out.address;
    struct buffer sums =
        buffer_of_bytes(needs_room ? schedule_scratch(scan->schedule, window) : NULL, window);
    for (int64_t start = 0, place = 0; start < length; start += segment, place += segment) {
        int64_t end = min64(start + segment, length);
        if (place == window) {
            schedule_await_all(scan->schedule);
            place = 0;
        }
        pass_on(scan, start, end, blocks_slice(sums, place, place + end - start));
    }
    schedule_await_all(scan->schedule);
}

/* The fewest steps: after each, a rank's sum covers twice as many ranks up to itself. */
static NOINLINE void doubling(const struct scan *scan) {
    struct schedule *schedule = scan->schedule;
    const struct team *team = scan->team;
    int64_t length = scan->in.size;
    struct buffer theirs = buffer_of_bytes(schedule_scratch(schedule, length), length);
    struct buffer sum =
        scan->inclusive ? scan->out : buffer_of_bytes(schedule_scratch(schedule, length), length);
    schedule_copy(schedule, sum, scan->in);
    for (int64_t distance = 1; distance < team->size; distance *= 2) {
        int from = member_at(team, team->rank - distance);
        schedule_exchange(schedule, team, member_at(team, team->rank + distance), sum, from,
                          theirs);
        if (from == RANK_NULL)
            continue;
        schedule_reduce(schedule, sum.address, theirs.address, sum.address, length);
        if (!scan->inclusive && distance == 1)
            schedule_copy(schedule, scan->out, theirs);
        else if (!scan->inclusive)
            schedule_reduce(schedule, scan->out.address, theirs.address, scan->out.address, length);
    }
}

static enum error scan(const struct coll_operands *operands, bool inclusive,
                       struct context *context, struct coll_form form) {
    if (context_is_inter(context))
        return error_set(ERROR_COMM, "merge the two groups first with MPI_Intercomm_merge",
                         "a scan is not defined on an intercommunicator");
    struct reduction reduction;
    enum error error = operands_prepare(&reduction, operands);
    if (error)
        return error;
    struct schedule *schedule = schedule_begin(context, form, &reduction);
    bool has_result = inclusive || context->rank > 0;
    struct buffer out = operands_out(operands, has_result ? operands->count : 0);
    struct scan scan = {schedule, &schedule->all,
                        schedule_packed(schedule, operands_in(operands, operands->count)),
                        schedule_room_for(schedule, out), inclusive};
    if (scan.team->size <= FEW_RANKS || scan.in.size >= (int64_t)scan.team->size * SEGMENT / 2 ||
        team_is_crowded(context))
        chain(&scan);
    else
        doubling(&scan);
    schedule_copy(schedule, out, scan.out);
    return schedule_end(schedule);
}

enum error coll_scan(const struct coll_operands *operands, struct context *context,
                     struct coll_form form) {
    return scan(operands, true, context, form);
}

enum error coll_exscan(const struct coll_operands *operands, struct context *context,
                       struct coll_form form) {
    return scan(operands, false, context, form);
}
