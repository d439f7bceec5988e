#include "boot/roll.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "job/cpus.h"
#include "job/process.h"

#define PATROL_PERIOD (500 * MILLISECONDS)

/* A rank holds a lock on its own byte of the segment's file. The kernel lets go of it when the rank
 * dies, no child inherits it, and it shows across PID namespaces. */
static struct flock lock_of(int local) {
    return (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = local, .l_len = 1};
}

static void add_own_cpus(struct roll *roll) {
    uint64_t own[COUNT_OF(roll->cpus)] = {0};
    sched_getaffinity(0, sizeof own, (cpu_set_t *)own);
    for (size_t i = 0; i < COUNT_OF(own); i++)
        if (own[i])
            atomic_fetch_or(&roll->cpus[i], own[i]);
}

/* Under Yama, ranks may read each other's memory only by naming a process that all descend from. */
static pid_t common_ancestor(pid_t other) {
    pid_t ancestor = getppid();
    while (ancestor > 1 && !process_branch(other, ancestor))
        ancestor = process_parent(ancestor);
    return ancestor > 1 ? ancestor : 0;
}

static void conclude(struct segment *segment, int local) {
    struct job_plan *plan = &segment->plan;
    int cpu_count = 0;
    for (size_t i = 0; i < COUNT_OF(segment->roll.cpus); i++)
        cpu_count += __builtin_popcountll(atomic_load(&segment->roll.cpus[i]));
    if (plan->local_count > 1) {
        plan->crowded = plan->local_count > cpu_count || cpus_exceed_quota(plan->local_count);
        plan->keeper_pid = common_ancestor(segment_seat(segment, local == 0)->pid);
    }
    atomic_store(&segment->roll.is_complete, true);
    syscall(SYS_futex, &segment->roll.is_complete, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

bool roll_answer(const struct boot_job *job, int local, int64_t deadline) {
    struct roll *roll = &job->segment->roll;
    struct seat *seat = segment_seat(job->segment, local);
    struct flock lock = lock_of(local);
    seat->pid = getpid();
    seat->holds_lock = fcntl(job->segment_file, F_SETLK, &lock) == 0;
    seat->pid_namespace = process_namespace("pid");
    add_own_cpus(roll);
    if (atomic_fetch_add(&roll->answers, 1) + 1 == job->segment->plan.local_count)
        conclude(job->segment, local);
    struct timespec limit = {deadline / SECONDS, deadline % SECONDS};
    while (!atomic_load(&roll->is_complete) && clock_now() < deadline)
        syscall(SYS_futex, &roll->is_complete, FUTEX_WAIT_BITSET, false, &limit, NULL,
                FUTEX_BITSET_MATCH_ANY);
    return atomic_load(&roll->is_complete);
}

void roll_sign_off(bool has_left) {
    atomic_store(&segment_seat(boot_job.segment, boot_job.place.local)->has_left, has_left);
}

static bool is_gone(int local) {
    const struct seat *seat = segment_seat(boot_job.segment, local);
    struct flock lock = lock_of(local);
    if (seat->holds_lock)
        return fcntl(boot_job.segment_file, F_GETLK, &lock) == 0 && lock.l_type == F_UNLCK;
    return seat->pid_namespace == process_namespace("pid") && kill(seat->pid, 0) != 0 &&
           errno == ESRCH;
}

static _Noreturn void report_death(int local) {
    char cause[128];
    snprintf(cause, sizeof cause, "rank %d of the same host ended without MPI_Finalize",
             segment_rank_of_local(boot_job.segment, local));
    boot_abort(1, "MPI could not go on", NULL, cause,
               "look for that rank's own messages, and for what the launcher says of its end");
}

bool roll_patrol(void) {
    struct segment *segment = boot_job.segment;
    int64_t now = clock_now(), due = atomic_load(&segment->roll.next_patrol);
    if (now < due ||
        !atomic_compare_exchange_strong(&segment->roll.next_patrol, &due, now + PATROL_PERIOD))
        return false;
    for (int local = 0; local < segment->plan.local_count; local++)
        if (local != boot_job.place.local && is_gone(local) &&
            !atomic_load(&segment_seat(segment, local)->has_left))
            report_death(local);
    return true;
}

bool roll_claim_failure(void) {
    return !atomic_exchange(&boot_job.segment->roll.has_failed, true);
}
