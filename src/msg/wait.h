/* wait.h - making progress, and the one routine that waits for it. The caller holds the library
 * lock; other threads get it in between. */
#pragma once

#include <stdbool.h>

void wait_start(void);
void wait_stop(void);

/* Does whatever can be done now. */
void wait_poll(void);

/* Takes in what has arrived, and runs no hook. */
void wait_poll_network(void);

/* For a call that tests and may find nothing: polls, and gives up the core if others need it. */
void wait_test(void);

/* Makes progress until ready(argument): spins, then yields, then sleeps until woken. */
void wait_until(bool (*ready)(void *argument), void *argument);

/* For the helper thread: one poll, and whether it got anything done. */
bool wait_advance(void);

/* For the helper thread: sleeps until there may be something to do, unless work finds some now. */
void wait_doze(bool (*work)(void));

/* Tells threads that may be asleep in wait_until that their condition may have changed. */
void wait_notify(void);

/* Work of an upper layer that each poll advances. advance returns whether it got anything done. */
struct wait_hook {
    bool (*advance)(void);
    bool active; /* the owner clears it while there is no work, which makes the hook free */
    struct wait_hook *next;
};

void wait_add_hook(struct wait_hook *hook);
