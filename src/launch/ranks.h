/* ranks.h - starts this host's ranks, serves their claims, and reports how they end. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Checks the programs and opens the host's sockets, then reports MESSAGE_READY or a failure. No
 * rank starts anywhere until every host has done so. */
void ranks_prepare(void);

void ranks_start(const void *cards);

/* Starts no more of them. */
void ranks_cancel(void);

/* Reaches each rank's process group. */
void ranks_signal(int number);

/* Whether any runs, or has yet to start. */
bool ranks_are_active(void);

/* Takes the wait status of a child of ours. False when it is no rank. */
bool ranks_reap(pid_t pid, int status);
