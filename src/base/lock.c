#include "base/lock.h"

#include <pthread.h>
#include <sched.h>

enum { SPINS_BEFORE_YIELD = 32 };

bool lock_enabled, lock_has_threads;
atomic_bool lock_taken;
static pthread_mutex_t gate = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void lock_gate_enter(void) {
    pthread_mutex_lock(&gate);
}

void lock_gate_leave(void) {
    pthread_mutex_unlock(&gate);
}

void lock_enable(void) {
    lock_has_threads = true;
    lock_enable_without_threads();
}

void lock_enable_without_threads(void) {
    if (lock_enabled)
        return;
    atomic_store(&lock_taken, true);
    lock_enabled = true;
}

/* Nobody blocks while holding the lock, so there is nothing worth sleeping for. */
void lock_contend(void) {
    for (int spins = 0;; spins++) {
        if (!atomic_load_explicit(&lock_taken, memory_order_relaxed) &&
            !atomic_exchange_explicit(&lock_taken, true, memory_order_acquire))
            return;
        if (spins < SPINS_BEFORE_YIELD)
            cpu_relax();
        else
            sched_yield();
    }
}
