/* lock.h - the library lock. Entry points hold it while they touch the core; the wait routine lets
 * go of it between polls, and so does each call to a user's callback. It is not recursive, and
 * costs one predictable branch until lock_enable is called. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "base/compiler.h"
#include "base/inject.h"

extern bool lock_enabled;
extern bool lock_has_threads; /* it was enabled because several threads may use the library */
extern atomic_bool lock_taken;

/* Throws the switch for good. The caller is the only thread in the library, between lock_enter and
 * lock_leave, and holds the lock afterwards. */
void lock_enable(void);

/* The same, for one who only wants the branch that goes with it. */
void lock_enable_without_threads(void);

/* Around lock_enter, in the calls that any thread may make before the switch is thrown: those that
 * need no MPI_Init. One of them may throw it. This gate is recursive. */
void lock_gate_enter(void);
void lock_gate_leave(void);

COLD void lock_contend(void);

static inline void lock_enter(void) {
    /* The acquire pairs with the release in lock_leave. */
    if (unlikely(lock_enabled) && atomic_exchange_explicit(&lock_taken, true, memory_order_acquire))
        lock_contend();
}

static inline void lock_leave(void) {
    if (unlikely(lock_enabled))
        atomic_store_explicit(&lock_taken, false, memory_order_release);
    inject_delay();
}
