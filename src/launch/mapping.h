/* mapping.h - chooses the CPUs and GPUs of each rank of one host. It does no I/O. */
#pragma once

#include "launch/machine.h"

/* One of the host's ranks. */
struct tenant {
    int rank;
    int threads;       /* that its environment announces; at least 1 */
    const char *slots; /* its CPUs in a rankfile; NULL without one */
    struct cpus cpus;  /* the result */
    char *gpus;        /* a list for CUDA_VISIBLE_DEVICES, if the policy gives it any */
};

struct mapping {
    struct tenant *tenants;
    int count;
    const char *visible_gpus; /* the CUDA_VISIBLE_DEVICES that they were to get, or NULL */
    bool owns_cpus;           /* a scheduler gave them to this job alone */
    bool exceeds_quota;       /* a cgroup pays for fewer CPUs than there are ranks */

    bool is_pinned;  /* otherwise each rank has all usable CPUs */
    bool is_crowded; /* some ranks outnumber the hardware threads that they may use */
};

/* The cause of an error says what was asked, and what the host has. */
enum error mapping_make(const struct policy *policy, const struct machine *machine,
                        struct mapping *mapping);

/* How many CPUs each of the ranks' threads gets when nobody asked for a binding; 0 to pin none.
 * Ranks are pinned when they fill the CPUs, or own them and can share them evenly. */
int mapping_automatic_share(const struct mapping *mapping, int cpu_count);
