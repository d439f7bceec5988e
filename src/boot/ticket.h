/* ticket.h - a rank's side of the talk with its keeper, in a job that mpiexec started. */
#pragma once

#include "boot/boot.h"
#include "job/claim.h"
#include "job/report.h"

/* Whether mpiexec is the nearest launcher above this process. */
bool ticket_is_held(void);

/* Fills in the segment, rank and listener. It succeeds and leaves job as it was when the process
 * only descends from a rank, and is therefore a job of its own. */
enum error ticket_claim(struct boot_job *job, bool needs_all);

/* The two halves of a claim at a keeper that is one of the ranks. The first returns the connection,
 * or -1 while nobody listens; the second waits for the answer, and closes it. A search also
 * finds a keeper whose name another user has taken, but reads the list of all the host's sockets.
 */
int ticket_apply(const char *keeper_name, int local, bool searches);
enum error ticket_collect(int fd, struct boot_job *job);

/* Sends a verb that has no answer, if this process holds a rank. */
void ticket_tell(enum claim_verb verb);

/* True when the keeper has taken the report, and will show it and end the job. */
bool ticket_abort(const struct report *report);
