/* control.h - the words through which the sharers of a window synchronise. Each sharer has a block;
 * all zeros is its first state. A target's CPU uses its own block on behalf of distant origins, so
 * that they contend with near ones on equal terms. No call here polls. */
#pragma once

#include "rma/window.h"

enum { CONTROL_EXCLUSIVE = -1 };

/* Lines are split by who writes them, and how often. */
struct control {
    alignas(2 * CACHE_LINE) atomic_int lock; /* shared holders, or CONTROL_EXCLUSIVE */
    atomic_int lock_waiters;

    /* See update.c for these. The guard also keeps the owner's regions still. */
    alignas(2 * CACHE_LINE) atomic_bool guard;
    uint32_t single_updates;
    alignas(2 * CACHE_LINE) atomic_bool lock_free;
    atomic_uint_least64_t detachments;
    struct regions regions;
    alignas(2 * CACHE_LINE) atomic_int updating;

    alignas(2 * CACHE_LINE) atomic_uint completes; /* access epochs on its owner that have ended */
    atomic_uint posts[]; /* by sharer: exposure epochs that it has opened to the owner */
};

int64_t control_size(int sharer_count);

/* A rank has some blocks in the host's segment, so that most windows need not map any. Takes one
 * and clears it; -1 when none is free. */
int control_take(int sharer_count);
void control_give(int index);

/* The acquire pairs with the release in control_unlock. */
static inline bool control_try_lock(struct control *control, bool exclusive) {
    int holders = 0;
    while (!atomic_compare_exchange_weak_explicit(&control->lock, &holders,
                                                  exclusive ? CONTROL_EXCLUSIVE : holders + 1,
                                                  memory_order_acquire, memory_order_relaxed))
        if (holders == CONTROL_EXCLUSIVE || (exclusive && holders))
            return false;
    return true;
}

/* The same for one who keeps trying: it leaves the holder's cache line alone. */
static inline bool control_retry_lock(struct control *control, bool exclusive) {
    int holders = atomic_load_explicit(&control->lock, memory_order_relaxed);
    return (exclusive ? !holders : holders >= 0) && control_try_lock(control, exclusive);
}

COLD void control_wake_sharers(const struct window *window);

/* Returns whether anyone was waiting. It is a full fence. */
static inline bool control_unlock(const struct window *window, struct control *control) {
    bool exclusive = atomic_load_explicit(&control->lock, memory_order_relaxed) < 0;
    atomic_fetch_add(&control->lock, exclusive ? 1 : -1);
    if (likely(!atomic_load(&control->lock_waiters)))
        return false;
    control_wake_sharers(window);
    return true;
}

COLD void control_await_guard(struct control *control);

/* The guard is held for a few microseconds at most, and its holder waits for nothing. */
static inline void control_take_guard(struct control *control) {
    if (unlikely(atomic_exchange_explicit(&control->guard, true, memory_order_acquire)))
        control_await_guard(control);
}

static inline void control_drop_guard(struct control *control) {
    atomic_store_explicit(&control->guard, false, memory_order_release);
}

/* One turn of waiting for a sharer that is in the midst of an update. */
void control_pause(int turn);
