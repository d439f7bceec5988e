/* allocation.h - the hosts that a scheduler has given to the job that runs mpiexec: Slurm,
 * HTCondor, PBS, LSF or Grid Engine. The first two also start the agents; the others leave that to
 * ssh. */
#pragma once

#include "launch/options.h"

struct scheduler {
    const char *sign; /* a variable that is set in its jobs */
    enum error (*list_hosts)(const char *value_of_sign, struct hostlist *list);
    void (*adapt)(struct description *job, int *own_host); /* may be NULL */
};

/* Before placement: makes those hosts the hostfile of each program that needs one. */
enum error allocation_offer(struct options *options);

/* After it: chooses how agents start. own_host becomes -1 if this host should get one too. */
void allocation_adapt(struct description *job, int *own_host);

/* In an agent. A scheduler cancels a job by signalling its script alone, so we take the script's
 * end for SIGTERM. */
void allocation_watch_script(void);
