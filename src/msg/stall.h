/* stall.h - keeps this rank's statement (job/statement.h), from which the agents prove a deadlock.
 * Nothing here runs before a wait has gone to sleep. The caller holds the library lock. */
#pragma once

#include "job/statement.h"

/* The arguments of a wait. */
struct stall_cause {
    bool (*ready)(void *argument);
    void *argument;
};

/* Set by a layer that knows communicators: fills in a statement's text and awaited rank. */
extern void (*stall_describe)(struct stall_cause cause, struct statement *statement);

/* Between these two, something that no look for work can see may end a wait, such as a thread of
 * ours or another job. The rank then never counts as stalled. They nest. */
void stall_forbid(void);
void stall_allow(void);

/* For the wait routine. Read the question, look for work, and if there was none, sleep. The sleep
 * lasts for at most limit nanoseconds. */
unsigned stall_question(void);
void stall_sleep(struct stall_cause cause, unsigned question, int64_t limit);

/* Call it whenever a rank that has slept gets anything done. */
void stall_end(void);

/* Says that this process will never send or receive again. */
void stall_for_good(void);
