/* description.h - all that an agent must know about the job. mpiexec builds it from the command
 * line and sends it down the tree; it then lasts as long as the process. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/words.h"
#include "job/segment.h"
#include "launch/habits.h"

struct evbuffer;

enum { INPUT_TO_NONE = -1, INPUT_TO_ALL = -2 };

struct program {
    struct words arguments;
    struct words assignments; /* NAME=value; a later one wins */
    bool is_isolated;         /* other hosts pass it none of mpiexec's variables but settings */
    const char *folder;       /* empty for the job's own; it may be relative to that */
};

struct description {
    struct job_plan plan; /* but for the members that differ between hosts */
    struct job_run *runs;
    struct words hosts;
    struct words slots; /* by rank, its CPUs in a rankfile; empty without one */
    int input_rank;     /* it reads mpiexec's standard input; or INPUT_TO_... */
    struct program *programs;
    int program_count;
    struct words environment; /* mpiexec's */
    struct habits habits;     /* mpiexec's */
    const char *folder;       /* mpiexec's; "." when that has been removed */
    const char *agent_path;   /* empty when no other host takes part */
    char *spare_slots;        /* only at mpiexec: a list of hosts, or NULL */
    bool keep_mpi;
    bool agents_share_hosts; /* several may run on one machine, whose ranks should share memory */
    bool at_terminal;        /* mpiexec's standard output is one */
};

/* The index of a rank's host; -1 for a negative rank. */
int description_host_of(const struct description *description, int rank);

void description_write(const struct description *description, struct evbuffer *output);

/* False when the bytes are no whole description. It keeps no pointer to them. */
bool description_read(const void *bytes, size_t size, struct description *description);
