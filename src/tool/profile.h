/* profile.h - counts each rank's time in MPI calls, and the data that it sends to whom. In
 * MPI_Finalize rank 0 collects the counts, prints a summary and may write a page. */
#pragma once

#include <stdio.h>

#include "tool/watch.h"

enum traffic { TRAFFIC_DIRECT, TRAFFIC_COLLECTIVE, TRAFFIC_KINDS };

/* channel spans the job. */
void profile_start(struct context *channel);

/* function is a literal. Times are in nanoseconds. */
void profile_add_call(const char *function, int64_t time, int64_t bytes);
void profile_add_traffic(enum traffic kind, int process, int64_t bytes);

/* Collective over the job. */
void profile_stop(void);

/* The rest is between the files of the profile. */

/* The map has at most so many rows and columns; in a larger job, consecutive ranks share one. */
enum { PROFILE_MAX_SIDE = 256, PROFILE_HOST_SIZE = 72 };

struct profile_cell {
    int64_t bytes, count;
};

struct profile_call {
    char name[WATCH_NAME_SIZE];
    int64_t count, bytes, time; /* of all ranks */
    int64_t *times;             /* by rank */
};

struct profile_rank {
    char host[PROFILE_HOST_SIZE];
    int64_t elapsed, time; /* since MPI_Init, and of that in MPI */
};

struct profile {
    int size;
    struct profile_rank *ranks;
    int call_count;
    struct profile_call *calls; /* the longest first */
    int side, ranks_per_cell;
    struct profile_cell *maps[TRAFFIC_KINDS]; /* a row for each sender */
};

void profile_print(const struct profile *profile, FILE *output);

/* False on failure, with errno set. */
bool profile_write_page(const struct profile *profile, const char *path);
