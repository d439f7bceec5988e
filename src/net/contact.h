/* contact.h - the processes of other jobs that this one has heard of, and where any process runs.
 *
 * A process has a name, which is the same everywhere, and a number, which means something only
 * here: its rank in this job, or a number from the job's size up. Other jobs are reached over TCP,
 * through a listener of their own, with a key that is not the job's secret. Nothing here is ever
 * forgotten or moved. The caller holds the library lock. */
#pragma once

#include "job/segment.h"

/* One host of one job, as plain bytes. */
struct site {
    uint64_t job; /* the name of its rank 0; those of the other ranks follow */
    uint8_t key[JOB_SECRET_SIZE];
    int32_t host;
    struct card card; /* without ports */
};

/* What another job must know to call a process. */
struct calling_card {
    int32_t rank;
    uint32_t port;
    struct site site;
};

struct known_job {
    uint64_t name;
    atomic_int bonds; /* while there are any, its failure is ours. Any thread may read it */
};

struct contact {
    uint64_t name;
    /* A process may call before it has been introduced. Until then, job is NULL and host -1. */
    struct known_job *job;
    const struct site *site;
    int host; /* in the numbering of process_place */
    uint16_t port;
};

void contact_start(void);

/* Opens the listener for other jobs and makes this process's calling card. */
enum error contact_open(int *listener);

/* NULL until contact_open has succeeded. */
const struct calling_card *contact_own_card(void);

/* The number of the process with this name. A new name gets the next number. */
int contact_number(uint64_t name);

/* Learns how to reach a process, of this job or another, and returns its number. */
int contact_introduce(const struct site *site, int rank, uint16_t port);

/* NULL for a process of this job. */
struct contact *contact_of(int process);

bool contact_any(void);

/* Whether its host has the name and addresses of this one, and so is this one. */
bool contact_is_near(const struct contact *contact);

/* What signs a handshake between jobs, in which the dialler counts as rank 0 of the callee's job
 * and the callee as 1 + its rank. */
struct job_plan contact_credentials(const struct site *callee);

uint64_t process_name(int process);

/* The hosts of other jobs are numbered after this job's own, since they share no memory with it. */
struct job_place process_place(int process);
int process_host_count(void);

/* Such as "rank 3 on node01". The text lasts until the next call. */
const char *process_describe(int process);
