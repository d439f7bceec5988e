/* machine.h - a host's hardware threads and the objects that hold them, as hwloc finds them or a
 * topology describes them. A machine is one block of plain bytes, so it can be sent; free it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "job/cpus.h"
#include "launch/policy.h"

enum { MACHINE_GPUS = 32 };

struct thread {
    int16_t cpu;                  /* the kernel's number */
    int16_t objects[LEVEL_COUNT]; /* hwloc's logical numbers; -1 where there is none */
    uint16_t distance;            /* from the device, if one was asked for */
    uint16_t gpu_distances[MACHINE_GPUS];
    bool is_usable; /* by this job */
};

struct machine {
    char device[64];        /* the one that distances are from */
    char device_fault[448]; /* why there is none; else empty */
    int thread_count, gpu_count;
    struct thread threads[]; /* in hwloc's order, in which an object's threads are together */
};

static inline const struct thread *machine_end(const struct machine *machine) {
    return machine->threads + machine->thread_count;
}

static inline size_t machine_size(const struct machine *machine) {
    return sizeof *machine + (size_t)machine->thread_count * sizeof *machine->threads;
}

/* topology is an XML or synthetic description, a file with one, or NULL for this host. device is
 * what policy_device gives; unless that is NULL, GPUs are listed too. Only the CPUs that we were
 * given are usable, but for a dry run on another machine. */
enum error machine_load(const char *topology, const char *device, bool is_dry_run,
                        struct machine **machine);

/* Leaves only the CPUs of the policy's set usable. */
enum error machine_confine(struct machine *machine, const struct policy *policy);

/* Those with a usable thread. */
int machine_count(const struct machine *machine, enum level level);
struct cpus machine_usable(const struct machine *machine);

/* Such as "2 packages, 2 NUMA nodes, 8 cores and 16 hardware threads", until the next call. */
const char *machine_summary(const struct machine *machine);

/* What the numbers in a list stand for: cores or hardware threads in hwloc's order, or the CPUs of
 * the kernel. */
enum numbering { NUMBERING_THREADS, NUMBERING_CORES, NUMBERING_KERNEL };

/* Reads a list such as 0-3,8 or, by package, 0:0-1;1:*. All that it names must be usable. */
enum error machine_select(const struct machine *machine, const char *list, enum numbering numbering,
                          struct cpus *cpus);
