/* spawned.h - an mpiexec that MPI_Comm_spawn started (see job/tether.h), and where such jobs run.
 * Until spawned_open has been called, this mpiexec is an ordinary one. */
#pragma once

#include "launch/message.h"
#include "launch/options.h"

/* Takes the tether and its greeting, and closes whatever else the parent program had open. */
void spawned_open(void);

/* Gives a spawned job that names no host the slots that are free in the job above it. */
void spawned_choose_hosts(struct options *options);

/* Tells the ranks which slots this job leaves free, as a list for --host; NULL for none. */
void spawned_offer_slots(const char *list);

void spawned_amend_plan(struct job_plan *plan);

/* Calls back when the parent process is gone. */
void spawned_watch_parent(void (*gone)(void *unused));

/* Hands a failure to the parent, unless it is an interruption, which has reached the parent too.
 * False when there is no parent, and the caller must show it. */
bool spawned_report(const struct failure *failure, bool was_cut_short, bool was_interrupted);
