/* group.h - ordered sets of processes. A group never changes once it is made.
 * A process is a number; those of this job are its ranks in the world (see net/contact.h). */
#pragma once

#include "base/pool.h"

/* Stand-ins for a rank, a tag or an answer. Each ABI's own values are translated to these. */
enum { RANK_ANY = -1, TAG_ANY = -2, RANK_NULL = -3, RANK_ROOT = -4, UNDEFINED = -32766 };

struct group {
    struct object object;
    int size;
    int rank; /* this process's, or UNDEFINED */
    int first, stride;
    int *processes;          /* by rank; NULL when they are first, first + stride and so on */
    int *index;              /* from process to rank, for a list; built on first use */
    struct context *session; /* held: that of the session which it comes from, or NULL */
};

extern struct pool group_pool;

/* Makes the empty group, number 0. Called once, before anything else here. */
void group_start(void);

/* Says which process this one is. Called before the first group with members is made. */
void group_set_self(int process);

static inline int group_process(const struct group *group, int rank) {
    return group->processes ? group->processes[rank] : group->first + rank * group->stride;
}

/* The rank of a process, or UNDEFINED, in constant time. */
int group_rank_of(struct group *group, int process);

/* Each returns a reference. A regular list is stored as a range; processes stays the caller's. */
struct group *group_of_range(int first, int stride, int size);
struct group *group_of_list(const int *processes, int size);

static inline struct group *group_hold(struct group *group) {
    object_hold(&group->object);
    return group;
}

/* Says which session a new group comes from, unless it is empty or that is settled. Returns it. */
struct group *group_in_session(struct group *group, struct context *session);

void group_release(struct group *group);
