/* plan.h - the algorithms that collectives are put together from. Each lists its steps on a
 * schedule and leaves nothing to await. All work on packed bytes, and choose their way only by the
 * size of the team and the length of the data, which every member knows. */
#pragma once

#include "coll/schedule.h"
#include "coll/venue.h"

/* The board to use for a team on this host in this schedule, or NULL. */
static inline struct board *plan_board(const struct schedule *schedule,
                                       const struct levels *levels) {
    if (!schedule_is_blocking(schedule) || levels->leaders.size == 1)
        return NULL; /* on one host, the call has tried the board already */
    return venue_on_host(levels->host.context);
}

/* On a team of all, in two levels where it spans hosts. out may be in. In a reduce, only the root
 * has an out. */
void plan_bcast(struct schedule *schedule, const struct team *all, struct buffer bytes, int root);
void plan_reduce(struct schedule *schedule, const struct team *all, struct buffer in, char *out,
                 int root);
void plan_allreduce(struct schedule *schedule, const struct team *all, struct buffer in, char *out);

/* Between two groups: reduces in to the local team's first rank, which sends the result to one
 * remote rank while it receives out from another. */
void plan_reduce_across(struct schedule *schedule, const struct team *local, struct buffer in,
                        int to, int from, struct buffer out);

/* The last part of a two-level collective: each host's leader passes the result on. */
void plan_bcast_on_host(struct schedule *schedule, const struct levels *levels,
                        struct buffer bytes);

/* On any team, in one level. */
void plan_team_bcast(struct schedule *schedule, const struct team *team, struct buffer bytes,
                     int root);
void plan_team_reduce(struct schedule *schedule, const struct team *team, struct buffer in,
                      char *out, int root);
void plan_team_allreduce(struct schedule *schedule, const struct team *team, struct buffer in,
                         char *out);

/* Receives as much as own from each other member into room, awaits everything, and folds it all. */
void plan_fold_from_all(struct schedule *schedule, const struct team *team, struct buffer own,
                        char *room, char *out);

/* Each member has its own block of bytes in place, and gets the others'. */
void plan_allgather_evenly(struct schedule *schedule, const struct team *team, char *bytes,
                           int64_t block);
