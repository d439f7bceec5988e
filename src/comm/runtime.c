#include "comm/runtime.h"

#include <limits.h>
#include <sched.h>
#include <unistd.h>

#include "base/lock.h"
#include "base/variable.h"
#include "boot/boot.h"
#include "coll/coll.h"
#include "comm/attribute.h"
#include "comm/bond.h"
#include "comm/brood.h"
#include "comm/info.h"
#include "comm/names.h"
#include "comm/testimony.h"
#include "msg/msg.h"

atomic_int runtime_users;
static struct context *everyone;
static pid_t member; /* a forked child is none */
static bool pausing, stopped;

static void predefine_attributes(const struct job_plan *plan) {
    int wanted = variable_number("MPIEXEC_UNIVERSE_SIZE", 0);
    attribute_predefine(KEYVAL_TAG_UB, INT_MAX);
    attribute_predefine(KEYVAL_WTIME_IS_GLOBAL, plan->host_count == 1);
    attribute_predefine(KEYVAL_APPNUM, boot_job.place.program);
    attribute_predefine(KEYVAL_UNIVERSE_SIZE, wanted > 0 ? wanted : plan->universe_size);
}

static enum error start(bool all_ranks) {
    enum error error = boot_join(all_ranks);
    if (!error)
        error = msg_start();
    if (error)
        return error;
    struct group *group = group_of_range(0, 1, boot_job.segment->plan.size);
    everyone = context_create(CONTEXT_WORLD_ID, group, NULL);
    group_release(group);
    coll_start(everyone);
    names_start();
    stall_describe = testimony_write;
    predefine_attributes(&boot_job.segment->plan);
    info_forget_env();
    member = getpid();
    return ERROR_NONE;
}

/* This runs after the program's exit handlers and static destructors, which may finalise. */
__attribute__((destructor)) static void stop(void) {
    if (runtime_users || member != getpid())
        return;
    lock_enter();
    stopped = true;
    context_release(everyone);
    msg_stop();
    lock_leave();
    brood_outlive_all();
}

enum error runtime_acquire(bool all_ranks) {
    while (pausing) {
        lock_leave();
        sched_yield();
        lock_enter();
    }
    enum error error = ERROR_NONE;
    if (stopped)
        error = error_set(ERROR_OTHER, NULL, "the process is exiting, and has left its job");
    else if (!everyone)
        error = start(all_ranks);
    else if (!runtime_users)
        boot_return();
    if (!error && !runtime_users)
        error = msg_resume();
    if (!error && all_ranks)
        boot_need_all();
    if (!error)
        runtime_users++;
    return error;
}

void runtime_release(bool all_ranks) {
    if (runtime_users == 1)
        bond_end_all();
    if (all_ranks) {
        msg_prepare_for_end();
        coll_barrier(everyone, COLL_BLOCKING);
    } else {
        msg_flush();
    }
    if (runtime_users == 1)
        msg_bid_farewell();
    if (--runtime_users)
        return;
    pausing = true;
    msg_pause();
    boot_leave();
    pausing = false;
}

struct context *runtime_context(void) {
    return everyone;
}
