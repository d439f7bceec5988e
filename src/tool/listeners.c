#include "tool/listeners.h"

#include "base/clock.h"
#include "base/lock.h"
#include "base/memory.h"
#include "msg/wait.h"

enum { QUEUE_LENGTH = 1024 };

struct pool listener_pool = {.object_size = sizeof(struct listener)};
static int listener_count;

static bool deliver_all(void);
static struct wait_hook hook = {.advance = deliver_all};

/* The least demanding one that is safe enough, or NULL. */
static const struct callback *callback_for(const struct listener *listener, enum safety required) {
    for (enum safety safety = required; safety < SAFETY_COUNT; safety++)
        if (listener->callbacks[safety].function)
            return &listener->callbacks[safety];
    return NULL;
}

static void take_note(enum event event, int64_t first, int64_t second) {
    for (uint32_t number = 0; number < listener_pool.count; number++) {
        struct listener *listener = pool_find(&listener_pool, number);
        if (!listener || listener->event != event || !callback_for(listener, SAFETY_NONE))
            continue;
        if (listener->queued - listener->delivered == QUEUE_LENGTH)
            listener->dropped++;
        else
            listener->queue[listener->queued++ % QUEUE_LENGTH] =
                (struct occurrence){clock_now(), {first, second}};
        hook.active = true;
    }
}

static void call(const struct listener *listener, struct callback callback, enum safety safety,
                 const struct occurrence *occurrence, int64_t dropped) {
    if (!callback.function)
        return;
    lock_leave();
    listener->trampoline(listener, callback, safety, occurrence, dropped);
    lock_enter();
}

static bool has_news(const struct listener *listener) {
    return listener->delivered < listener->queued || listener->dropped;
}

static void destroy(struct listener *listener, enum safety safety) {
    call(listener, listener->farewell, safety, NULL, 0);
    free(listener->queue);
    pool_give(&listener_pool, &listener->object);
    if (--listener_count == 0)
        event_listener = NULL;
}

/* Returns whether it called anything. The listener may be gone afterwards. */
static bool deliver(struct listener *listener, enum safety safety) {
    if (listener->delivering)
        return false;
    bool called = false;
    listener->delivering = true;
    for (const struct callback *callback;
         has_news(listener) && (callback = callback_for(listener, safety)); called = true) {
        if (listener->delivered < listener->queued) {
            struct occurrence occurrence = listener->queue[listener->delivered++ % QUEUE_LENGTH];
            call(listener, *callback, safety, &occurrence, 0);
        } else {
            int64_t dropped = listener->dropped;
            listener->dropped = 0;
            call(listener, (struct callback){listener->dropped_handler, callback->data}, safety,
                 NULL, dropped);
        }
    }
    listener->delivering = listener->freed;
    hook.active |= has_news(listener) && callback_for(listener, SAFETY_NONE);
    if (listener->freed)
        destroy(listener, safety);
    return called;
}

static bool deliver_all(void) {
    bool called = false;
    hook.active = false;
    for (uint32_t number = 0; number < listener_pool.count; number++) {
        struct listener *listener = pool_find(&listener_pool, number);
        if (listener)
            called |=
                deliver(listener, pthread_equal(listener->thread, pthread_self()) ? SAFETY_NONE
                                                                                  : SAFETY_THREADS);
    }
    return called;
}

struct listener *listener_create(enum event event, listener_trampoline *trampoline) {
    wait_add_hook(&hook);
    struct listener *listener = pool_take_zeroed(&listener_pool);
    listener->trampoline = trampoline;
    listener->event = event;
    listener->thread = pthread_self();
    listener->queue = memory_resize(NULL, QUEUE_LENGTH, sizeof *listener->queue);
    listener_count++;
    event_listener = take_note;
    return listener;
}

void listener_free(struct listener *listener, struct callback farewell) {
    listener->freed = true;
    listener->farewell = farewell;
    deliver(listener, SAFETY_NONE);
}

void listeners_free_all(void) {
    for (uint32_t number = 0; number < listener_pool.count; number++) {
        struct listener *listener = pool_find(&listener_pool, number);
        if (listener && !listener->freed)
            listener_free(listener, (struct callback){0});
    }
}
