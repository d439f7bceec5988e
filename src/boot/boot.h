/* boot.h - how a process learns its job, and how it tells the job that it is done or has failed. */
#pragma once

#include "job/segment.h"

struct boot_job {
    struct segment *segment; /* its plan describes the job */
    int rank;
    struct job_place place;
    int listener;       /* this rank's listening TCP socket, or -1 when the job is not networked */
    int segment_file;   /* for annexes; -1 in a job of one, and when the segment is no file */
    bool is_unattended; /* the launcher may let the job run on after a rank has died */
};

/* Valid once boot_join has succeeded. */
extern struct boot_job boot_job;

/* Claims this process's rank, or makes a job of one when no launcher started the process. Under
 * mpiexec it waits for no other rank. From here on error_fatal ends the whole job. */
enum error boot_join(bool needs_all);

/* Says, as needs_all does, that this rank counts on all the others: one that exits without having
 * joined then fails the job. */
void boot_need_all(void);

/* The card of a host of the job. Under a foreign launcher, the first call for it may fetch it. */
const struct card *boot_card(int host);

/* Says that this rank has finalised, so that its exit is no failure. It stays a member of the job
 * until it exits, and may come back to use a session. */
void boot_leave(void);
void boot_return(void);

/* Ends the whole job with this exit status. It works at any time, before boot_join too. The first
 * rank to fail has its report shown, once:
 *     muster: <what> on rank 3 on node01<detail>.
 *       Cause: <cause>.
 *       To fix: <fix>.
 * what is, say, "MPI_Recv failed", and detail " (MPI_ERR_TRUNCATE)". The last three may be NULL. */
_Noreturn void boot_abort(int status, const char *what, const char *detail, const char *cause,
                          const char *fix);
