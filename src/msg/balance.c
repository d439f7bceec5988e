#include "msg/balance.h"

#include <sched.h>

#include "base/clock.h"
#include "boot/boot.h"

#define PERIOD_PER_RANK (40 * MICROSECONDS) /* a look reads every rank's seat */

static void step_over(int cpu, const cpu_set_t *allowed) {
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    struct seat *seat = segment_seat(boot_job.segment, boot_job.place.local);
    /* Counted there from now on, so that the next rank here does not follow. */
    atomic_store_explicit(&seat->cpu, cpu, memory_order_relaxed);
    atomic_store_explicit(&seat->yielded, true, memory_order_relaxed);
    if (sched_setaffinity(0, sizeof only, &only) == 0)
        sched_setaffinity(0, sizeof *allowed, allowed);
    atomic_store_explicit(&seat->yielded, false, memory_order_relaxed);
}

static NOINLINE void look_for_room(void) {
    cpu_set_t allowed;
    int own = sched_getcpu(), emptiest = own;
    if (own < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    int queued[CPU_SETSIZE] = {0};
    for (int local = 0; local < boot_job.segment->plan.local_count; local++) {
        const struct seat *seat = segment_seat(boot_job.segment, local);
        unsigned cpu = (unsigned)atomic_load_explicit(&seat->cpu, memory_order_relaxed);
        if (cpu < CPU_SETSIZE && atomic_load_explicit(&seat->yielded, memory_order_relaxed))
            queued[cpu]++;
    }
    for (int cpu = 0, left = CPU_COUNT(&allowed); left; cpu++) {
        if (!CPU_ISSET(cpu, &allowed))
            continue;
        left--;
        emptiest = queued[cpu] < queued[emptiest] ? cpu : emptiest;
    }
    if (queued[own] - queued[emptiest] >= 2)
        step_over(emptiest, &allowed);
}

void balance_consider(int64_t now) {
    static int64_t next_look;
    if (now < next_look)
        return;
    if (next_look) /* a job that is just starting has no pattern yet, and may soon be over */
        look_for_room();
    next_look = now + boot_job.segment->plan.local_count * PERIOD_PER_RANK;
}
