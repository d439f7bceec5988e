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

/* While they are held, their claims wait. */
void ranks_hold(bool is_held);

/* For diagnosis. The segment is as keeper_segment gives it. */
struct segment *ranks_segment(void);
int ranks_count(void);
int ranks_joined(void);
int ranks_number(int local);

/* The process that holds a rank or else the one that was started as it; 0 unless that runs. */
pid_t ranks_process(int local);

/* The one that was started as it, even if it has ended; 0 before that. */
pid_t ranks_first_process(int local);
