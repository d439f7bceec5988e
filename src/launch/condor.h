/* condor.h - mpiexec in HTCondor's parallel universe, which starts it in every slot.
 *
 * In the first slot it leads the job, and leaves its contact (callers.h) in the job's spool folder.
 * In the others it calls there, and becomes that slot's agent. So each slot runs its own ranks, in
 * its own folder and environment. Two functions here are those of a scheduler (allocation.h). */
#pragma once

#include <sys/types.h>

#include "launch/description.h"
#include "launch/hostlist.h"

#define CONDOR_SIGN "_CONDOR_REMOTE_SPOOL_DIR"

/* Returns at once unless this is a slot other than the first, and then only on failure. */
enum error condor_follow(void);

/* Waits until every slot has called. */
enum error condor_list_slots(const char *spool, struct hostlist *list);
void condor_adapt(struct description *job, int *own_host);

/* The process that HTCondor started in this slot, or 0. */
pid_t condor_first_process(void);
