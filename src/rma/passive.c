/* passive.c - epochs in which the target takes no part. A sharer's lock is taken at once, in shared
 * memory. Any other's is asked for by the first packet that goes there. */
#include "base/inject.h"
#include "msg/wait.h"
#include "rma/channel.h"
#include "rma/control.h"
#include "rma/epoch.h"
#include "rma/guest.h"

enum {
    COURTESY_TURNS = 64,
    SYNC_POLL_MASK = 15,
};

/* A program may spin on these calls for a rank that needs our progress or our core. */
static inline void poll_now_and_then(unsigned mask) {
    static unsigned calls;
    if (unlikely((++calls & mask) == 0))
        wait_test();
}

struct bid {
    struct control *control;
    bool exclusive, won;
    int process; /* whose lock it is */
};

/* A wait may ask again after it has heard yes. */
static bool has_won(void *argument) {
    struct bid *bid = argument;
    bid->won = bid->won || control_retry_lock(bid->control, bid->exclusive);
    return bid->won;
}

int epoch_awaits(struct stall_cause cause) {
    return cause.ready == has_won ? ((struct bid *)cause.argument)->process : channel_awaits(cause);
}

static NOINLINE void await_lock(const struct window *window, const struct sharer *sharer,
                                bool exclusive) {
    struct control *control = sharer->control;
    inject_delay();
    atomic_fetch_add(&control->lock_waiters, 1);
    wait_until(has_won,
               &(struct bid){control, exclusive, false, window_process(window, sharer->rank)});
    atomic_fetch_sub(&control->lock_waiters, 1);
}

/* Readers that overlap could keep a writer out for ever, so they hold back while anyone waits. But
 * only for a while: a reader that is in may be waiting for this one. */
static inline bool try_politely(struct control *control, bool exclusive) {
    for (int turn = 0; !exclusive && turn < COURTESY_TURNS &&
                       unlikely(atomic_load_explicit(&control->lock_waiters, memory_order_relaxed));
         turn++)
        wait_test();
    return control_try_lock(control, exclusive);
}

static inline void unlock_sharer(struct window *window, const struct sharer *sharer) {
    if (unlikely(control_unlock(window, sharer->control)) && sharer == window->self)
        guest_retry_locks();
}

static NOINLINE void flush_one(struct channel *channel, enum depth depth) {
    channel_flush(channel, depth, 0);
    channel_await(channel);
}

/* A lock that was never sent is never taken. */
static void flush_and_unlock(struct channel *channel) {
    bool sent = channel->locked && (channel->batch || !channel->gate);
    if (!sent)
        channel->gate = 0;
    channel->locked = false;
    channel_flush(channel, DEPTH_REMOTE, sent ? THEN_UNLOCK : 0);
}

/* The channels of all windows whose lock is still owed: at most one for each thread. */
static struct link promises = LIST_EMPTY(promises);

static void promise_lock(struct channel *channel, bool exclusive) {
    channel->locked = true;
    channel->gate = exclusive ? GATE_EXCLUSIVE : GATE_SHARED;
    channel->promisee = pthread_self();
    list_enter(&promises, &channel->promised);
    list_enter(&channel->window->used, &channel->used);
}

/* Programs avoid deadlock by the order in which a thread locks, so each of its locks waits for the
 * one before. Another thread's may well be waiting for this one's work. */
static NOINLINE void keep_promise(void) {
    for (struct link *link = promises.next; link != &promises; link = link->next) {
        struct channel *channel = CONTAINER_OF(link, struct channel, promised);
        if (!pthread_equal(channel->promisee, pthread_self()))
            continue;
        list_leave(link);
        channel->window->visitors++;
        if (channel_is_gated(channel))
            flush_one(channel, DEPTH_REMOTE);
        channel->window->visitors--;
        wait_notify();
        return;
    }
}

enum error epoch_lock(bool exclusive, int rank, unsigned assertions, struct window *window) {
    if (unlikely(rank == RANK_NULL))
        return ERROR_NONE;
    struct member *member = &window->members[rank];
    if (unlikely(window->epoch == EPOCH_START || window->epoch == EPOCH_LOCK_ALL))
        return epoch_still_open(window);
    if (unlikely(member->open))
        return error_set(ERROR_RMA_SYNC, "call MPI_Win_unlock first",
                         "this rank has locked rank %d of the window already", rank);
    window->epoch = EPOCH_LOCK;
    window->all_open = false;
    window->locks++;
    member->open = true;
    member->locked = !(assertions & ASSERT_NO_CHECK);
    if (!member->locked)
        return ERROR_NONE;
    if (unlikely(!list_is_empty(&promises)))
        keep_promise();
    if (!member->sharer)
        promise_lock(channel_of(window, rank), exclusive);
    else if (unlikely(!try_politely(member->sharer->control, exclusive)))
        await_lock(window, member->sharer, exclusive);
    return ERROR_NONE;
}

static COLD enum error not_locked(int rank) {
    return error_set(ERROR_RMA_SYNC, "call MPI_Win_lock first",
                     "this rank holds no lock on rank %d of the window", rank);
}

enum error epoch_unlock(int rank, struct window *window) {
    if (unlikely(rank == RANK_NULL))
        return ERROR_NONE;
    struct member *member = &window->members[rank];
    if (unlikely(window->epoch != EPOCH_LOCK || !member->open))
        return window->epoch == EPOCH_LOCK_ALL ? epoch_still_open(window) : not_locked(rank);
    if (member->channel) {
        list_leave(&member->channel->promised);
        flush_and_unlock(member->channel);
        channel_await(member->channel);
    }
    if (member->sharer && member->locked)
        unlock_sharer(window, member->sharer);
    else
        atomic_thread_fence(memory_order_seq_cst);
    member->open = false;
    if (--window->locks == 0)
        window->epoch = EPOCH_NONE;
    poll_now_and_then(window->poll_mask);
    return epoch_outcome(window);
}

/* Each rank starts with itself, so that ranks which lock all at once do not meet on every line. */
static inline struct sharer *sharer_in_turn(const struct window *window, int turn) {
    int position = (int)(window->self - window->sharers) + turn;
    return &window
                ->sharers[position - (position < window->sharer_count ? 0 : window->sharer_count)];
}

static void unlock_sharers(struct window *window, int count) {
    for (int i = 0; i < count; i++)
        unlock_sharer(window, sharer_in_turn(window, i));
}

/* It holds none while it waits for one, since that one's holder may want another. */
static void lock_sharers(struct window *window) {
    if (unlikely(!list_is_empty(&promises)))
        keep_promise();
    for (int held = 0; held < window->sharer_count;) {
        struct sharer *sharer = sharer_in_turn(window, held);
        if (try_politely(sharer->control, false)) {
            held++;
            continue;
        }
        unlock_sharers(window, held);
        await_lock(window, sharer, false);
        unlock_sharer(window, sharer);
        held = 0;
    }
}

enum error epoch_lock_all(unsigned assertions, struct window *window) {
    enum error error = epoch_check_access_closed(window);
    if (unlikely(error))
        return error;
    window->epoch = EPOCH_LOCK_ALL;
    window->all_open = true;
    window->all_locked = !(assertions & ASSERT_NO_CHECK);
    if (window->all_locked)
        lock_sharers(window);
    return ERROR_NONE;
}

enum error epoch_unlock_all(struct window *window) {
    if (unlikely(window->epoch != EPOCH_LOCK_ALL))
        return error_set(ERROR_RMA_SYNC, "call MPI_Win_lock_all first",
                         "no epoch that MPI_Win_lock_all opened is open");
    for (struct channel *channel = window->channels; channel; channel = channel->next)
        flush_and_unlock(channel);
    channel_await_all(window);
    atomic_thread_fence(memory_order_seq_cst);
    if (window->all_locked)
        unlock_sharers(window, window->sharer_count);
    window->epoch = EPOCH_NONE;
    window->all_open = window->all_locked = false;
    poll_now_and_then(window->poll_mask);
    return epoch_outcome(window);
}

/* The full fence keeps a later load from passing the stores that were flushed. */
static inline enum error end_flush(struct window *window, bool local) {
    if (!local && window->stored) {
        window->stored = false;
        atomic_thread_fence(memory_order_seq_cst);
    } else {
        atomic_thread_fence(memory_order_acq_rel);
    }
    poll_now_and_then(window->poll_mask);
    return epoch_outcome(window);
}

enum error epoch_flush(int rank, struct window *window, bool local) {
    if (unlikely(rank == RANK_NULL))
        return ERROR_NONE;
    const struct member *member = &window->members[rank];
    if (unlikely(window->epoch != EPOCH_LOCK_ALL && (window->epoch != EPOCH_LOCK || !member->open)))
        return not_locked(rank);
    if (member->channel)
        flush_one(member->channel, local ? DEPTH_LOCAL : DEPTH_REMOTE);
    return end_flush(window, local);
}

enum error epoch_flush_all(struct window *window, bool local) {
    if (unlikely(window->epoch < EPOCH_LOCK))
        return error_set(ERROR_RMA_SYNC, "call MPI_Win_lock or MPI_Win_lock_all first",
                         "this rank holds no lock on the window");
    if (window->channels) {
        channel_flush_all(window, local ? DEPTH_LOCAL : DEPTH_REMOTE);
        channel_await_all(window);
    }
    return end_flush(window, local);
}

enum error epoch_sync(struct window *window) {
    poll_now_and_then(window->served ? 0 : SYNC_POLL_MASK);
    atomic_thread_fence(memory_order_seq_cst);
    return ERROR_NONE;
}
