/* policy.h - what the settings ask of a placement: --map-by, --rank-by, --bind-to and their kin. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* The kinds of object in a host, from the smallest up. */
enum level {
    LEVEL_THREAD,
    LEVEL_CORE,
    LEVEL_L1,
    LEVEL_L2,
    LEVEL_L3,
    LEVEL_NUMA,
    LEVEL_PACKAGE,
    LEVEL_HOST,
    LEVEL_COUNT
};

/* In the singular, such as "NUMA node". */
const char *level_name(enum level level);

enum bind {
    BIND_AUTO,
    BIND_NONE,
    BIND_TO_LEVEL,
    BIND_TO_LIST, /* bind_list has the kernel's CPU numbers for each local rank in turn */
};

enum order {
    ORDER_AS_MAPPED,
    ORDER_BY_SLOT,   /* a host's ranks are consecutive */
    ORDER_BY_HOST,   /* one on each host in turn */
    ORDER_BY_OBJECT, /* one on each of a host's objects in turn */
    ORDER_SPAN,      /* one on each object of all hosts in turn */
};

struct policy {
    enum level map_level;    /* LEVEL_HOST leaves the choice within a host open */
    enum level spread_level; /* the objects that take a host's ranks in turn */
    int per_object;          /* the N of ppr:N; 0 without */
    int width;               /* CPUs for each rank; 0 when not given */
    const char *device;      /* fill the CPUs near it first; NULL for none */
    int gpus;                /* for each rank; 0 to leave them alone */
    bool balances_hosts;     /* hosts get equal numbers of ranks, as far as their slots go */
    bool counts_threads;     /* a CPU is a hardware thread, not a core */
    bool may_overload, keeps_to_slots, spares_this_host;

    enum order order;
    enum level order_level;

    enum bind bind;
    enum level bind_level;
    const char *bind_list;

    const char *cpu_set, *rankfile, *topology; /* each may be NULL */
    bool reports;
};

/* The texts in the result last as long as the process. */
enum error policy_read(struct policy *policy);

/* The device that a topology must be searched for, POLICY_ONLY_GPUS, or NULL for none at all. */
#define POLICY_ONLY_GPUS "*"

static inline const char *policy_device(const struct policy *policy) {
    return policy->device ? policy->device : policy->gpus ? POLICY_ONLY_GPUS : NULL;
}

/* Whether it leaves the choice of CPUs to us. */
bool policy_is_automatic(const struct policy *policy);
