/* slurm.h - mpiexec inside an allocation of Slurm's. One srun starts all the agents, which then
 * call mpiexec (callers.h). The first two functions are those of a scheduler (allocation.h). */
#pragma once

#include "launch/description.h"
#include "launch/hostlist.h"

#define SLURM_AGENT_OPTION "--slurm-agent"

enum error slurm_list_nodes(const char *job_id, struct hostlist *list);
void slurm_adapt(struct description *job, int *own_host);

/* What mpiexec does when srun has started it with that option. It returns only on failure. */
enum error slurm_run_agent(void);
