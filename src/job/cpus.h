/* cpus.h - the CPUs that this process was given, and how a host's ranks share them. Only a few
 * small files of the kernel are read, since loading a whole topology would double the start-up. */
#pragma once

#include <sched.h>
#include <stdbool.h>

enum { CPUS_MAX = 8192 };

struct cpus {
    cpu_set_t sets[CPUS_MAX / CPU_SETSIZE];
};

static inline bool cpus_have(const struct cpus *cpus, int cpu) {
    return CPU_ISSET_S((size_t)cpu, sizeof *cpus, cpus->sets);
}

static inline void cpus_add(struct cpus *cpus, int cpu) {
    CPU_SET_S((size_t)cpu, sizeof *cpus, cpus->sets);
}

static inline int cpus_count(const struct cpus *cpus) {
    return CPU_COUNT_S(sizeof *cpus, cpus->sets);
}

bool cpus_include(const struct cpus *cpus, const struct cpus *part);

struct cpus cpus_given(void);
int cpus_thread_count(void);

/* The cores of which we may use at least one hardware thread. */
int cpus_core_count(void);

/* Whether so many ranks outnumber our hardware threads, or what a cgroup's quota pays for. */
bool cpus_are_crowded(int ranks);
bool cpus_exceed_quota(int ranks);

/* The CPUs for one of so many ranks, when they exactly fill our cores or our hardware threads.
 * False for any other number: those ranks are left to the kernel. */
bool cpus_of_rank(int local, int ranks, struct cpus *cpus);

/* For tests: reads the kernel's files beneath root, and takes allowed for our CPUs. */
void cpus_pretend(const char *root, const char *allowed);
