/* serve.h - the side of a benchmark job that the driver talks to.
 *
 * A job stays up for a whole run, so that the driver can alternate between MPIs every few
 * milliseconds. Between measurements each rank sleeps on its pipe FOLDER/RANK, outside MPI. A line
 * "KERNEL SIZE STEPS" there makes it run that kernel and write "START END OPERATIONS" to the pipe
 * FOLDER/results: two readings of the machine's clock, and the operations in one step, which are
 * none if this MPI lacks the calls. KERNEL is a name and its options, as in "bcast:persistent". */
#pragma once

#include <stddef.h>
#include <string.h>

/* One measurement, as one rank sees it. */
struct trial {
    int rank, ranks;
    int partner;         /* in the other half of the ranks, or -1 for an odd one out */
    int leads;           /* whether this is the first of that pair */
    size_t size;         /* the case's size: bytes, unless the kernel says otherwise */
    const char *options; /* see trial_has */
    int operations;      /* that one step performs; 1 unless prepare says otherwise */
    long warm_up;        /* steps before the clock starts; prepare may change it */
    char *out, *in;      /* see trial_reserve */
};

/* Steps count from 1. Only they are timed. */
struct kernel {
    const char *name;
    void (*prepare)(struct trial *trial);
    void (*step)(const struct trial *trial, long step);
    void (*finish)(const struct trial *trial, long last_step);
};

/* Serves until the driver closes the pipe. tables ends in NULL, and each table in a NULL name.
 * cpus lists a CPU for each rank, as in "0,1", or is "any". */
void serve(const char *folder, const char *cpus, int rank, int ranks,
           const struct kernel *const *tables, void (*barrier)(void));

/* Pins the calling thread to this entry of serve's list of CPUs, which wraps around. */
void serve_pin(int entry);

/* Whether the kernel was asked for with this option. */
int trial_has(const struct trial *trial, const char *option);

/* Points out and in at this many zeroed bytes each, at the start of a page. The option "unaligned"
 * moves them to odd addresses, and "shifted" to the middle of a cache line, fit for doubles. */
void trial_reserve(struct trial *trial, size_t out, size_t in);

_Noreturn void fail(const char *problem);

enum { LINE = 64 };

/* A payload has a fresh double in each of its cache lines. That moves every line between the
 * cores as a real program's data would, at an eighth of the cost of filling it. */
static inline void payload_write(char *payload, size_t size, double value) {
    for (size_t at = 0; at + sizeof value <= size; at += LINE)
        memcpy(payload + at, &value, sizeof value);
}

static inline void payload_check(const char *payload, size_t size, double value) {
    int differs = 0;
    for (size_t at = 0; at + sizeof value <= size; at += LINE)
        differs |= memcmp(payload + at, &value, sizeof value) != 0; // NOLINT(bugprone-suspicious-*)
    if (differs)
        fail("a payload arrived wrong");
}
