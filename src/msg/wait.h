/* wait.h - making progress, and the one routine that waits for it. The caller holds the library
 * lock; other threads get it in between. */
#pragma once

#include "job/segment.h"

struct peer;

void wait_start(void);
void wait_stop(void);

/* Does whatever can be done now, and returns whether there was anything. */
bool wait_poll(void);

/* Takes in what has arrived, and runs no hook. */
void wait_poll_network(void);

/* For a call that tests and may find nothing: polls, and gives up the core if others need it.
 * Returns ready(argument). */
bool wait_test_for(bool (*ready)(void *argument), void *argument);

static inline void wait_test(void) {
    wait_test_for(NULL, NULL);
}

/* Makes progress until ready(argument): spins, then yields, then sleeps until woken. */
void wait_until(bool (*ready)(void *argument), void *argument);

/* The same, for a caller who has found it not ready, and knows which ranks it waits for. Where
 * ranks outnumber cores, a wait yields at once, unless is_near says that those ranks are about to
 * act from other cores. */
void wait_until_near(bool (*ready)(void *argument), bool (*is_near)(void *argument),
                     void *argument);

/* For is_near: where another rank of this host is. */
bool wait_shares_core(const struct seat *seat);
bool wait_runs_elsewhere(const struct seat *seat);

/* For a wait that a message of this length from a peer will end. */
bool wait_peer_is_near(const struct peer *peer, int64_t length);

/* For the helper thread: one poll, and whether it got anything done. */
bool wait_advance(void);

/* For the helper thread: sleeps until there may be something to do, unless work finds some now. */
void wait_doze(bool (*work)(void));

/* How many times a caller may look for one thing in a tight loop before it calls wait_until. Now
 * and then it is 0, so that a program whose looks always succeed still makes other progress. */
int wait_glances(void);

/* Tells threads that may be asleep in wait_until that their condition may have changed. */
void wait_notify(void);

/* Work of an upper layer that each poll advances. advance returns whether it got anything done. */
struct wait_hook {
    bool (*advance)(void);
    bool active; /* the owner clears it while there is no work, which makes the hook free */
    bool added;
    struct wait_hook *next;
};

/* Unless it has been added. */
void wait_add_hook(struct wait_hook *hook);
