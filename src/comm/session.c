#include "comm/session.h"

#include <stdio.h>
#include <string.h>

#include "base/lock.h"
#include "base/memory.h"
#include "boot/boot.h"
#include "comm/environment.h"
#include "comm/runtime.h"
#include "msg/bsend.h"
#include "net/contact.h"
#include "net/net.h"

struct pool session_pool = {.object_size = sizeof(struct session)};

enum pset { PSET_WORLD, PSET_SELF, PSET_HOST, PSET_COUNT };
static const char pset_names[PSET_COUNT][16] = {"mpi://WORLD", "mpi://SELF", "mpix://SHARED"};

static enum error choose_thread_level(struct info *hints, const char **level) {
    const char *wanted = info_find(hints, "thread_level");
    *level = environment_thread_levels[ENVIRONMENT_THREAD_LEVELS - 1];
    for (int i = 0; wanted && i < ENVIRONMENT_THREAD_LEVELS; i++) {
        *level = environment_thread_levels[i];
        if (strcasecmp(wanted, *level) == 0)
            return ERROR_NONE;
    }
    if (!wanted)
        return ERROR_NONE;
    return error_set(ERROR_INFO_VALUE, "pass the name of a level, such as MPI_THREAD_MULTIPLE",
                     "thread_level is \"%s\"", wanted);
}

enum error session_init(struct info *hints, struct errhandler *handler, struct session **session) {
    const char *level;
    if (!handler)
        handler = pool_find(&errhandler_pool, ERRHANDLER_FATAL);
    enum error error = errhandler_check_kind(handler, OWNER_SESSION);
    if (error || (error = choose_thread_level(hints, &level)))
        return error;
    /* Sessions that each keep to one thread need not keep to the same one. */
    if (level != environment_thread_levels[0])
        lock_enable();
    if ((error = runtime_acquire(false)))
        return error;
    net_expect_hangups(); /* ranks now finish each in its own time */
    struct group *self = group_of_range(boot_job.rank, 1, 1);
    struct session *made = *session = pool_take(&session_pool);
    made->errhandler = errhandler_hold(handler);
    made->context = context_create(context_fresh_id(), self, NULL);
    made->thread_level = level;
    group_release(self);
    return ERROR_NONE;
}

enum error session_finalize(struct session *session) {
    bsend_detach(session->context, &(void *){NULL}, &(int64_t){0});
    msg_settle_sends(session->context);
    context_release(session->context);
    errhandler_release(session->errhandler);
    pool_give(&session_pool, &session->object);
    runtime_release(false);
    return ERROR_NONE;
}

enum error session_get_info(struct session *session, struct info **hints) {
    info_create(hints);
    info_put(*hints, "thread_level", session->thread_level);
    info_put(*hints, "mpi_memory_alloc_kinds", environment_memory_kinds());
    return ERROR_NONE;
}

int session_pset_count(void) {
    return PSET_COUNT;
}

enum error session_get_nth_pset(int position, int *size, char *name) {
    if (position < 0 || position >= PSET_COUNT)
        return error_set(ERROR_ARG, "count the sets with MPI_Session_get_num_psets",
                         "n is %d, but must be from 0 to %d", position, PSET_COUNT - 1);
    if (*size < 0)
        return error_set(ERROR_ARG, "pass the size of pset_name, or 0 to learn how much it needs",
                         "pset_len is %d", *size);
    if (*size)
        snprintf(name, (size_t)*size, "%s", pset_names[position]);
    *size = (int)strlen(pset_names[position]) + 1;
    return ERROR_NONE;
}

/* PSET_COUNT when there is none. */
static enum pset find_pset(const char *name) {
    enum pset pset = 0;
    while (pset < PSET_COUNT && strcasecmp(name, pset_names[pset]) != 0)
        pset++;
    return pset;
}

static struct group *group_of_host(void) {
    int count = boot_job.segment->plan.local_count;
    int *ranks = memory_resize(NULL, (size_t)count, sizeof *ranks);
    for (int local = 0; local < count; local++)
        ranks[local] = segment_rank_of_local(boot_job.segment, local);
    struct group *group = group_of_list(ranks, count);
    free(ranks);
    return group;
}

static enum error make_group(const char *name, struct group **group) {
    switch (find_pset(name)) {
    case PSET_WORLD:
        *group = group_of_range(0, 1, boot_job.segment->plan.size);
        return ERROR_NONE;
    case PSET_SELF:
        *group = group_of_range(boot_job.rank, 1, 1);
        return ERROR_NONE;
    case PSET_HOST:
        *group = group_of_host();
        return ERROR_NONE;
    default:
        error_set(ERROR_ARG, "use mpi://WORLD, mpi://SELF or mpix://SHARED",
                  "there is no process set \"%s\"", name);
        return ERROR_ARG;
    }
}

enum error session_get_pset_info(const char *name, struct info **info) {
    struct group *group;
    enum error error = make_group(name, &group);
    if (error)
        return error;
    char size[16];
    snprintf(size, sizeof size, "%d", group->size);
    group_release(group);
    info_create(info);
    info_put(*info, "mpi_size", size);
    return ERROR_NONE;
}

enum error session_group_of_pset(struct session *session, const char *name, struct group **group) {
    enum error error = make_group(name, group);
    if (!error)
        group_in_session(*group, session->context);
    return error;
}

/* Jobs have random names, so their colors do not meet. */
int session_color_of_pset(const char *name) {
    const int offsets[PSET_COUNT] = {0, boot_job.rank, boot_job.place.host};
    enum pset pset = find_pset(name);
    return pset == PSET_COUNT ? UNDEFINED
                              : (int)((process_name(0) + (uint64_t)offsets[pset]) & INT32_MAX);
}
