#include "base/thread.h"

#include <signal.h>

#include "base/lock.h"

static bool create(pthread_t *thread, void *(*run)(void *argument), void *argument) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started)
        pthread_setname_np(*thread, THREAD_NAME);
    return started;
}

bool thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument) {
    lock_enable();
    return create(thread, run, argument);
}

bool thread_start_apart(void *(*run)(void *argument), void *argument) {
    pthread_t thread;
    return create(&thread, run, argument) && pthread_detach(thread) == 0;
}

void thread_join(pthread_t thread) {
    lock_leave();
    pthread_join(thread, NULL);
    lock_enter();
}
