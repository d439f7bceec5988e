/* listeners.h - tools' registrations for events.
 *
 * An event is stamped and queued where it happens. Its callback runs at the next poll, or when the
 * listener is freed, without the library lock. On the thread that made the listener nothing is
 * required of it; other threads run only a thread-safe one. What overflows the queue is counted. */
#pragma once

#include <pthread.h>

#include "base/events.h"
#include "base/pool.h"
#include "comm/callback.h"

/* What a callback can cope with, from least to most. */
enum safety { SAFETY_NONE, SAFETY_RESTRICTED, SAFETY_THREADS, SAFETY_SIGNALS, SAFETY_COUNT };

struct occurrence {
    int64_t time; /* as clock_now gives it */
    int64_t values[2];
};

struct callback {
    user_function function; /* or NULL */
    void *data;
};

struct listener;

/* Calls a function of the user's as their ABI expects: an event callback when there is an
 * occurrence, else a dropped handler when that count is not 0, else a free callback. */
typedef void listener_trampoline(const struct listener *listener, struct callback callback,
                                 enum safety safety, const struct occurrence *occurrence,
                                 int64_t dropped);

struct listener {
    struct object object;
    struct callback callbacks[SAFETY_COUNT]; /* these two are the caller's to set */
    user_function dropped_handler;

    listener_trampoline *trampoline;
    enum event event;
    pthread_t thread;
    struct occurrence *queue;
    int64_t queued, delivered, dropped;
    bool delivering, freed;
    struct callback farewell;
};

extern struct pool listener_pool;

struct listener *listener_create(enum event event, listener_trampoline *trampoline);

/* Delivers what is queued. farewell runs once no other callback does, perhaps on another thread. */
void listener_free(struct listener *listener, struct callback farewell);
void listeners_free_all(void);
