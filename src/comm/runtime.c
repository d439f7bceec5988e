#include "comm/runtime.h"

#include "base/settings.h"
#include "boot/boot.h"
#include "coll/coll.h"
#include "comm/info.h"
#include "comm/meeting.h"
#include "msg/msg.h"

static int users;
static struct context *everyone;

static enum error start(void) {
    enum error error = settings_check();
    if (!error)
        error = boot_join();
    if (!error)
        error = msg_start();
    if (error)
        return error;
    struct group *group = group_of_range(0, 1, boot_job.segment->plan.size);
    everyone = context_create(CONTEXT_WORLD_ID, group, NULL);
    group_release(group);
    coll_start(everyone);
    info_forget_env();
    return ERROR_NONE;
}

static void stop(void) {
    msg_flush();
    coll_barrier(everyone, COLL_BLOCKING);
    context_release(everyone);
    everyone = NULL;
    msg_stop();
    boot_leave();
    meeting_forget_all(&meetings_of_job);
    info_forget_env();
}

enum error runtime_acquire(void) {
    enum error error = users == 0 ? start() : ERROR_NONE;
    if (!error)
        users++;
    return error;
}

void runtime_release(void) {
    if (--users == 0)
        stop();
}

struct context *runtime_context(void) {
    return everyone;
}
