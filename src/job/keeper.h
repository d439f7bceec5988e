/* keeper.h - hands each of a host's ranks its segment and listening socket (see claim.h).
 *
 * One live process holds each rank. The programs that a wrapper runs one after another claim
 * successive generations, and each generation has a fresh segment. The keeper has no loop or thread
 * of its own, so that it can run in an agent or in a rank: wait until keeper_fd is readable, then
 * call keeper_serve. It never blocks, and calls the owner back from within its own functions. */
#pragma once

#include "job/claim.h"
#include "job/segment.h"

struct keeper;

/* Any of these may be NULL. */
struct keeper_events {
    void (*claimed)(int local, int generation); /* and counts on all ranks to do so */
    void (*vanished)(int local);                /* its holder ended without finalising */
    void (*aborted)(int local, const struct report *report);
    void (*failed)(void); /* a claim could not be served; error_cause says why */
};

/* What the pointers lead to stays the caller's, and must outlive the keeper. */
struct keeper_setup {
    const char *name;
    struct job_plan plan;
    const struct job_run *runs;
    const void *cards;    /* when networked: one per host, card_size(plan.max_local_count) apart */
    const int *listeners; /* when networked: by local rank */
    const int *nodes;     /* by local rank, its NUMA node or -1; may be NULL */
    struct keeper_events events;
};

enum error keeper_open(const struct keeper_setup *setup, struct keeper **keeper);
void keeper_close(struct keeper *keeper);

/* For an owner that learns the job only after it has opened the keeper: call it before
 * keeper_serve, with the same local count. Such an owner may leave the cards NULL. */
void keeper_revise(struct keeper *keeper, const struct job_plan *plan, const struct job_run *runs);

int keeper_fd(const struct keeper *keeper);
void keeper_serve(struct keeper *keeper);

/* The ticket for a local rank. Its process should inherit the descriptor ticket.door. */
struct ticket keeper_ticket(const struct keeper *keeper, int local);

struct keeper_history {
    int claims;      /* generations that the rank has claimed */
    bool unfinished; /* the last of them did not finalise */
};

/* Says that the process which was started as this rank has ended, and tells what became of its
 * claims. An abort that it sent is passed on first. Nobody can claim it afterwards. */
struct keeper_history keeper_retire(struct keeper *keeper, int local);

/* The segment of the oldest generation that is not over, or NULL. It lasts until the next call that
 * serves or retires a rank. */
struct segment *keeper_segment(const struct keeper *keeper);

/* The process that holds a rank, or 0. */
pid_t keeper_holder(const struct keeper *keeper, int local);
