/* tether.h - what a process that spawns a job and that job's mpiexec say to each other.
 *
 * The process starts `mpiexec --spawned ...` with one end of a packet socket as TETHER_FD, on which
 * a greeting waits. That mpiexec prints no report of its own: it sends one, if the job fails. The
 * tether closes when it exits. If the other end closes first, it ends the job. */
#pragma once

#include "job/report.h"
#include "job/segment.h"

#define TETHER_OPTION "--spawned"

enum { TETHER_FD = 3 };

struct tether_greeting {
    int32_t universe_size;
    int32_t parent_size;
    int32_t occupied;                  /* slots that the process's other spawned jobs are using */
    char port[JOB_PORT_NAME_SIZE + 1]; /* with no padding after it */
};

struct tether_news {
    struct report report;
    char place[320];    /* such as " on rank 3 on node01" */
    bool was_cut_short; /* by the failure; otherwise a rank only exited with a bad status */
};
