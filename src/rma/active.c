/* active.c - epochs in which the target takes part. */
#include "coll/coll.h"
#include "msg/wait.h"
#include "net/doorbell.h"
#include "rma/channel.h"
#include "rma/control.h"
#include "rma/epoch.h"
#include "rma/guest.h"

enum error epoch_still_open(const struct window *window) {
    if (window->epoch == EPOCH_START)
        return error_set(ERROR_RMA_SYNC, "call MPI_Win_complete first",
                         "the epoch that MPI_Win_start opened is still open");
    if (window->epoch == EPOCH_LOCK)
        return error_set(ERROR_RMA_SYNC, "call MPI_Win_unlock first",
                         "a lock that MPI_Win_lock took is still held");
    if (window->epoch == EPOCH_LOCK_ALL)
        return error_set(ERROR_RMA_SYNC, "call MPI_Win_unlock_all first",
                         "the locks that MPI_Win_lock_all took are still held");
    return error_set(ERROR_RMA_SYNC, "call MPI_Win_wait first",
                     "the epoch that MPI_Win_post opened is still open");
}

enum error epoch_check_closed(const struct window *window) {
    return window->exposed ? epoch_still_open(window) : epoch_check_access_closed(window);
}

enum error epoch_report_refusal(struct window *window) {
    int rank = window->faulty_rank;
    window->faulty_rank = UNDEFINED;
    return error_set(
        ERROR_RMA_RANGE,
        "pass the address that MPI_Get_address gave on that rank, while it is attached",
        "an earlier access named memory that rank %d has not attached to the window", rank);
}

/* ---- Fences ---- */

static bool has_heard_fence(void *argument) {
    const struct window *window = argument;
    return (int32_t)(window->fences_heard - window->fences) >= 0;
}

/* With no third rank, nothing can overtake an access, so each side need only mark the end of its
 * own. That takes one trip over the network where a flush and a barrier take three. */
static void fence_with_partner(struct window *window) {
    struct channel *channel = channel_of(window, 1 - window->rank);
    channel_flush(channel, DEPTH_LOCAL, THEN_FENCE);
    window->fences++;
    wait_until(has_heard_fence, window);
    channel_await(channel);
}

enum error epoch_fence(unsigned assertions, struct window *window) {
    enum error error = epoch_check_closed(window);
    if (unlikely(error))
        return error;
    if (window->size == 2 && window->sharer_count == 1) {
        fence_with_partner(window);
    } else {
        if (window->channels) {
            channel_flush_all(window, DEPTH_REMOTE);
            channel_await_all(window);
        }
        error = coll_barrier(window->context, COLL_BLOCKING);
    }
    window->all_open = !(assertions & ASSERT_NO_SUCCEED);
    window->epoch = window->all_open ? EPOCH_FENCE : EPOCH_NONE;
    return error ? error : epoch_outcome(window);
}

/* ---- Post, start, complete and wait ----
 * An origin waits for a sharer's post in MPI_Win_start. It sends to any other target at once, and
 * the packets wait there. So an assertion that the post has been made saves nothing. */

static int rank_in_window(const struct window *window, const struct group *group, int index) {
    return group_rank_of(window->context->group, group_process(group, index));
}

static enum error check_subgroup(const struct window *window, const struct group *group) {
    for (int i = 0; i < group->size; i++)
        if (unlikely(rank_in_window(window, group, i) == UNDEFINED))
            return error_set(ERROR_GROUP, "make the group from that of MPI_Win_get_group",
                             "rank %d of the group is not a member of the window", i);
    return ERROR_NONE;
}

/* The release pairs with the acquire in count_has_reached. */
static void signal_sharer(const struct sharer *sharer, atomic_uint *count) {
    atomic_fetch_add_explicit(count, 1, memory_order_release);
    doorbell_ring(sharer->seat);
}

struct count {
    atomic_uint *now;
    uint32_t goal;
};

static bool count_has_reached(void *argument) {
    const struct count *count = argument;
    return (int32_t)(atomic_load_explicit(count->now, memory_order_acquire) - count->goal) >= 0;
}

enum error epoch_post(struct group *origins, struct window *window) {
    if (unlikely(window->exposed))
        return error_set(ERROR_RMA_SYNC, "call MPI_Win_wait first",
                         "the window is still exposed by an earlier MPI_Win_post");
    enum error error = check_subgroup(window, origins);
    if (unlikely(error))
        return error;
    window->exposed = true;
    window->completes_due += origins->size;
    for (int i = 0; i < origins->size; i++) {
        int rank = rank_in_window(window, origins, i);
        const struct sharer *sharer = window->members[rank].sharer;
        if (sharer)
            signal_sharer(sharer, &sharer->control->posts[window->self - window->sharers]);
        else
            guest_post(window, rank);
    }
    return ERROR_NONE;
}

enum error epoch_start(struct group *targets, struct window *window) {
    enum error error = epoch_check_access_closed(window);
    if (unlikely(error || (error = check_subgroup(window, targets))))
        return error;
    window->epoch = EPOCH_START;
    window->all_open = false;
    window->targets = group_hold(targets);
    for (int i = 0; i < targets->size; i++) {
        int rank = rank_in_window(window, targets, i);
        struct sharer *sharer = window->members[rank].sharer;
        window->members[rank].open = true;
        /* A rank may well post to itself after it has started. */
        if (sharer && sharer != window->self)
            wait_until(count_has_reached,
                       &(struct count){&window->self->control->posts[sharer - window->sharers],
                                       ++sharer->posts_used});
        else if (!sharer)
            channel_of(window, rank)->gate = GATE_POST;
    }
    return ERROR_NONE;
}

enum error epoch_complete(struct window *window) {
    if (unlikely(window->epoch != EPOCH_START))
        return error_set(ERROR_RMA_SYNC, "call MPI_Win_start first",
                         "no epoch that MPI_Win_start opened is open");
    struct group *targets = window->targets;
    for (int i = 0; i < targets->size; i++) {
        struct member *member = &window->members[rank_in_window(window, targets, i)];
        member->open = false;
        if (member->sharer && (!member->channel || channel_is_quiet(member->channel)))
            signal_sharer(member->sharer, &member->sharer->control->completes);
        else
            channel_flush(member->channel, DEPTH_LOCAL, THEN_COMPLETE);
    }
    channel_await_all(window);
    group_release(targets);
    window->epoch = EPOCH_NONE;
    return epoch_outcome(window);
}

static COLD enum error not_exposed(void) {
    return error_set(ERROR_RMA_SYNC, "call MPI_Win_post first",
                     "no epoch that MPI_Win_post opened is open");
}

static struct count completes_of(const struct window *window) {
    return (struct count){&window->self->control->completes, window->completes_due};
}

enum error epoch_wait(struct window *window) {
    if (unlikely(!window->exposed))
        return not_exposed();
    struct count completes = completes_of(window);
    wait_until(count_has_reached, &completes);
    window->exposed = false;
    return ERROR_NONE;
}

enum error epoch_test(struct window *window, bool *ended) {
    if (unlikely(!window->exposed))
        return not_exposed();
    struct count completes = completes_of(window);
    *ended = count_has_reached(&completes) || wait_test_for(count_has_reached, &completes);
    window->exposed = !*ended;
    return ERROR_NONE;
}
