#include "rma/control.h"

#include <sched.h>

#include "base/numbers.h"
#include "boot/boot.h"
#include "net/doorbell.h"

enum { SPINS_BEFORE_YIELD = 256 };

_Static_assert(sizeof(struct control) <= SEGMENT_CONTROL_SIZE && SEGMENT_CONTROLS == 64,
               "a block fits its part of the segment, and has a bit in taken");

static uint64_t taken;

int control_take(int sharer_count) {
    if (taken == UINT64_MAX)
        return -1;
    int index = __builtin_ctzll(~taken);
    taken |= UINT64_C(1) << index;
    memset(segment_control(boot_job.segment, boot_job.place.local, index), 0,
           control_size(sharer_count));
    return index;
}

void control_give(int index) {
    if (index >= 0)
        taken &= ~(UINT64_C(1) << index);
}

int64_t control_size(int sharer_count) {
    return round_up(offsetof(struct control, posts) + sharer_count * sizeof(atomic_uint),
                    alignof(struct control));
}

void control_wake_sharers(const struct window *window) {
    if (atomic_load(&boot_job.segment->sleepers))
        for (int i = 0; i < window->sharer_count; i++)
            doorbell_ring(window->sharers[i].seat);
}

void control_pause(int turn) {
    if (turn < SPINS_BEFORE_YIELD && !boot_job.segment->plan.crowded)
        cpu_relax();
    else
        sched_yield();
}

void control_await_guard(struct control *control) {
    for (int turn = 0; atomic_load_explicit(&control->guard, memory_order_relaxed) ||
                       atomic_exchange_explicit(&control->guard, true, memory_order_acquire);
         turn++)
        control_pause(turn);
}
