/* binding.h - applies the placement settings to a host's ranks: for real in its agent, or on paper
 * in a dry run. A job that asks for nothing special never loads hwloc. */
#pragma once

#include "launch/description.h"
#include "launch/mapping.h"

struct binding {
    struct mapping mapping;
    bool sets_cpus; /* otherwise ranks inherit the agent's */
    char *report;   /* for --report-bindings; else NULL */
};

/* For the host that we run on, which has this index in the job. */
enum error binding_make(const struct description *job, int host, bool is_remote,
                        struct binding *binding);

/* The NUMA node of each local rank, or -1; NULL where that makes no difference. */
int *binding_nodes(const struct binding *binding);

/* Prints the picture of each host. */
enum error binding_rehearse(const struct description *job);
