#include "msg/helper.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/numbers.h"
#include "base/settings.h"
#include "base/thread.h"
#include "boot/boot.h"
#include "msg/stall.h"
#include "msg/wait.h"
#include "msg/wire.h"

/* Each look takes a few microseconds from the program, so naps grow while they find it present. */
#define SHORTEST_NAP (250 * MICROSECONDS)
#define LONGEST_NAP (2 * MILLISECONDS)
#define SUMMONABLE_NAP (20 * MILLISECONDS) /* where every peer can summon the thread */

static pthread_t thread;
static struct seat *own_seat; /* NULL while there is no thread */
static bool advances_everything, stopping;
static atomic_int holders;
static atomic_bool retired; /* the thread naps until it is summoned */
static bool (*service)(void);
static atomic_bool program_polled;

static bool note_poll(void) {
    atomic_store_explicit(&program_polled, true, memory_order_relaxed);
    return false;
}

static struct wait_hook poll_watcher = {.advance = note_poll};

/* Other hooks may call the program's functions, which it must have allowed in another thread. */
static bool work(void) {
    if (!advances_everything) {
        bool moved = net_poll(wire_dispatch);
        return service() || moved;
    }
    poll_watcher.active = false;
    stall_forbid();
    bool worked = wait_advance();
    stall_allow();
    poll_watcher.active = true;
    return worked;
}

/* Returns whether it was summoned. */
static bool nap(int64_t length) {
    bool summonable = !advances_everything && !net_has_sockets();
    struct timespec limit = {0, summonable ? SUMMONABLE_NAP : length};
    retired = true; /* before we read holders, as helper_hold does the reverse */
    bool for_good = !holders;
    if (!for_good)
        retired = false;
    syscall(SYS_futex, &own_seat->summons, FUTEX_WAIT, 0, for_good ? NULL : &limit, NULL, 0);
    return atomic_exchange(&own_seat->summons, 0);
}

/* Works until the program is back. */
static void stand_in(void) {
    do {
        if (work()) {
            wait_notify();
            lock_leave();
            lock_enter();
        } else {
            wait_doze(work);
        }
    } while (!program_polled && holders && !stopping);
}

static void *run(void *unused) {
    (void)unused;
    int64_t length = SHORTEST_NAP;
    for (bool stop = false; !stop;) {
        bool summoned = nap(length);
        if (atomic_exchange(&program_polled, false) && !summoned) {
            length = min64(2 * length, LONGEST_NAP);
            continue;
        }
        length = SHORTEST_NAP;
        lock_enter();
        if (holders && !stopping)
            stand_in();
        stop = stopping;
        lock_leave();
    }
    return NULL;
}

void helper_summon(struct seat *seat) {
    if (!atomic_exchange(&seat->summons, 1))
        syscall(SYS_futex, &seat->summons, FUTEX_WAKE, 1, NULL, NULL, 0);
}

static bool start_thread(void) {
    wait_add_hook(&poll_watcher);
    own_seat = segment_seat(boot_job.segment, boot_job.place.local);
    if (!thread_start(&thread, run, NULL))
        own_seat = NULL;
    return own_seat != NULL;
}

/* The thread stays until helper_stop, and retires only after a nap. So a program that keeps making
 * and freeing windows pays for neither a thread nor a wake-up each time. */
bool helper_hold(bool (*serve)(void)) {
    service = serve;
    holders++;
    if (!own_seat && !start_thread()) {
        holders--;
        return false;
    }
    if (atomic_exchange(&retired, false))
        helper_summon(own_seat);
    poll_watcher.active = true;
    return true;
}

void helper_release(void) {
    poll_watcher.active = --holders > 0;
}

enum error helper_start(void) {
    advances_everything = setting_number(SETTING_PROGRESS_THREAD);
    if (advances_everything && !helper_hold(NULL))
        return error_set(ERROR_OTHER, "raise `ulimit -u`, or unset MUSTER_PROGRESS_THREAD",
                         "the progress thread could not be started");
    return ERROR_NONE;
}

void helper_stop(void) {
    if (!own_seat)
        return;
    stopping = true;
    wait_notify();
    helper_summon(own_seat);
    thread_join(thread);
    own_seat = NULL;
    holders = 0;
    stopping = poll_watcher.active = false;
}
