/* In each round, a rank receives every other's part of its own slice, folds them in the order of
 * fold.h, and sends the result to all. Between devices the messages go by CUDA IPC and a kernel
 * folds, so nothing crosses to the host. Other ranks take the same steps in host memory. */
#include "coll/reduce_device.h"

#include "coll/fold.h"
#include "coll/operands.h"
#include "coll/schedule.h"
#include "gpu/workbench.h"
#include "msg/wire.h"
#include "type/basic.h"
#include "type/device.h"

enum { GRAIN = 256 }; /* slices start at multiples, which suits the device's loads */

struct work {
    struct schedule *schedule;
    struct buffer in, out;   /* runs, both on the device or both on the host */
    struct workbench *bench; /* NULL on the host */
    char *room;              /* a slice for each rank */
    char **parts;
    int64_t start, end, slice; /* of this round */
};

static bool find_combination(const struct coll_operands *operands, struct combination *found) {
    static const enum op_number ops[COMBINE_OPS] = {OP_SUM, OP_PROD, OP_MAX, OP_MIN};
    static const enum format formats[COMBINE_NUMBERS] = {
        FORMAT_FLOAT, FORMAT_DOUBLE, FORMAT_INT32, FORMAT_INT64, FORMAT_UINT32, FORMAT_UINT64};
    if (!operands->op->predefined || !operands->type->basic)
        return false;
    const struct basic *basic = basic_of(operands->type->basic);
    *found = (struct combination){0};
    while (found->op < COMBINE_OPS && ops[found->op] != operands->op->object.number)
        found->op++;
    while (found->number < COMBINE_NUMBERS && formats[found->number] != basic->format)
        found->number++;
    return found->op < COMBINE_OPS && found->number < COMBINE_NUMBERS &&
           (basic->family != FAMILY_COMPLEX || found->op == COMBINE_SUM);
}

/* Whether a kernel can work on the operands where they are. */
static bool find_place(const struct coll_operands *operands, struct gpu_place *place,
                       struct combination *combination) {
    struct buffer in = operands_in(operands, operands->count);
    struct buffer out = operands_out(operands, operands->count);
    struct gpu_place of_out;
    return buffer_is_device_run(&in) && find_combination(operands, combination) &&
           ((uintptr_t)in.address | (uintptr_t)out.address) % combine_width(*combination) == 0 &&
           device_find(&in, place) && device_find(&out, &of_out) &&
           place->context == of_out.context && in.size <= gpu_bytes_left(place, in.address) &&
           out.size <= gpu_bytes_left(&of_out, out.address);
}

bool reduce_device_suits(const struct coll_operands *operands, struct context *context) {
    struct gpu_place place;
    struct combination combination;
    return operands->count * operands->type->size / context->group->size > EAGER_LIMIT &&
           find_place(operands, &place, &combination);
}

static struct buffer slice_of(const struct work *work, struct buffer whole, int rank) {
    int64_t start = min64(work->start + rank * work->slice, work->end);
    return (struct buffer){whole.address + start, whole.type,
                           min64(work->slice, work->end - start)};
}

/* A partial result takes the place of a part that was received; the program's own stays as it is.
 */
static void fold_on_device(const struct work *work, struct buffer out) {
    const struct team *all = &work->schedule->all;
    struct gpu_batch *batch = gpu_begin(&work->bench->place, GPU_AWAITED);
    char **parts = work->parts, *own = parts[all->rank];
    struct seating seating = fold_seating(all->size);
    for (int count = all->size, pairs = seating.pairs; count > 1; pairs = count / 2) {
        for (int i = 0; i < count - pairs; i++) {
            if (i >= pairs) {
                parts[i] = parts[i + pairs];
                continue;
            }
            char *left = parts[2 * (ptrdiff_t)i], *right = parts[2 * i + 1];
            parts[i] = count == 2 ? out.address : left == own ? right : left;
            workbench_combine(work->bench, batch, parts[i], left, right, out.size);
        }
        count -= pairs;
    }
    gpu_submit(batch);
    gpu_await(batch);
    gpu_release(batch);
}

static void take_round(const struct work *work) {
    struct schedule *schedule = work->schedule;
    const struct team *all = &schedule->all;
    struct buffer result = slice_of(work, work->out, all->rank);
    work->parts[all->rank] = slice_of(work, work->in, all->rank).address;
    for (int turn = 1; turn < all->size; turn++) {
        int rank = (all->rank + turn) % all->size;
        work->parts[rank] = work->room + rank * work->slice;
        schedule_receive(schedule, all, rank,
                         (struct buffer){work->parts[rank], result.type, result.size});
        schedule_send(schedule, all, rank, slice_of(work, work->in, rank));
    }
    schedule_await_all(schedule);
    if (work->bench && result.size)
        fold_on_device(work, result);
    else
        fold_parts(&schedule->reduction, result.address, (const char *const *)work->parts,
                   all->size, result.size);
    for (int turn = 1; turn < all->size; turn++) {
        int rank = (all->rank + turn) % all->size;
        schedule_receive(schedule, all, rank, slice_of(work, work->out, rank));
        schedule_send(schedule, all, rank, result);
    }
    schedule_await_all(schedule);
}

static void take_rounds(struct work *work) {
    struct schedule *schedule = work->schedule;
    int size = schedule->all.size;
    int64_t grain = round_up(GRAIN, schedule->reduction.unit), total = work->in.size;
    int64_t longest =
        min64(WORKBENCH_SIZE / size / grain * grain, round_up(divide_up(total, size), grain));
    work->room = work->bench ? work->bench->memory : schedule_scratch(schedule, size * longest);
    work->parts = (char **)schedule_scratch(schedule, size * (int64_t)sizeof *work->parts);
    for (; work->end < total; work->start = work->end) {
        work->end = min64(work->start + size * longest, total);
        work->slice = round_up(divide_up(work->end - work->start, size), grain);
        take_round(work);
    }
}

enum error reduce_device_all(const struct coll_operands *operands, struct context *context) {
    struct reduction reduction;
    operands_prepare(&reduction, operands);
    struct schedule *schedule = schedule_begin(context, COLL_BLOCKING, &reduction);
    struct buffer out = operands_out(operands, operands->count);
    struct work work = {schedule, operands_in(operands, operands->count), .out = out};
    struct gpu_place place;
    struct combination combination;
    struct workbench bench;
    if (find_place(operands, &place, &combination) && workbench_take(&bench, &place, combination)) {
        work.bench = &bench;
        take_rounds(&work);
        workbench_give(&bench);
    } else {
        work.in = schedule_packed(schedule, work.in);
        work.out = schedule_room_for(schedule, out);
        take_rounds(&work);
        schedule_copy(schedule, out, work.out);
    }
    return schedule_end(schedule);
}
