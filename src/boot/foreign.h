/* foreign.h - the life of a rank that a launcher other than mpiexec started: srun, or that of
 * another MPI. The talk with that launcher lasts until the process exits, so that MPI can be
 * initialised again. */
#pragma once

#include "boot/boot.h"
#include "job/report.h"

/* Whether such a launcher is above this process. mpiexec hides the signs of launchers above it, so
 * one that shows is nearer to this process than any mpiexec. */
bool foreign_launcher_is_near(void);

/* Joins the job, together with all its other ranks. It succeeds and leaves job as it was when the
 * process is a job of its own, and fails when it may be one of several that cannot meet. */
enum error foreign_join(struct boot_job *job);

void foreign_leave(void);
void foreign_return(void);

/* Puts a host's card into the segment, or ends the job. */
void foreign_fetch_card(int host);

/* Shows the report, unless another rank speaks first, and asks the launcher to end the job. */
void foreign_abort(const struct report *report, const char *place);
