#include "base/thread.h"

#include <signal.h>

#include "base/lock.h"

bool thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument) {
    sigset_t all, before;
    sigfillset(&all);
    lock_enable();
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

void thread_join(pthread_t thread) {
    lock_leave();
    pthread_join(thread, NULL);
    lock_enter();
}
