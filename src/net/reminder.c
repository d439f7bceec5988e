#include "net/reminder.h"

#include <sys/timerfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/thread.h"

static int timer = -1;
static pthread_t thread;
static bool impossible, stopping;
static void (*pending)(void);

static void *remind(void *unused) {
    (void)unused;
    for (bool stop = false; !stop;) {
        uint64_t expirations;
        stop = read(timer, &expirations, sizeof expirations) < 0;
        lock_enter();
        void (*action)(void) = pending;
        pending = NULL;
        stop |= stopping;
        if (action && !stop)
            action();
        lock_leave();
    }
    return NULL;
}

static void arm(int64_t delay) {
    timerfd_settime(timer, 0, &(struct itimerspec){.it_value = {0, delay}}, NULL);
}

static COLD void start(void) {
    timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    impossible = timer < 0 || !thread_start(&thread, remind, NULL);
    if (impossible && timer >= 0)
        close(timer);
}

bool reminder_set(void (*action)(void), int64_t delay) {
    if (timer < 0 && !impossible)
        start();
    if (impossible)
        return false;
    if (!pending)
        arm(delay);
    pending = action;
    return true;
}

void reminder_stop(void) {
    if (timer < 0 || impossible)
        return;
    stopping = true;
    arm(1);
    thread_join(thread);
    close(timer);
    timer = -1;
    stopping = false;
}
