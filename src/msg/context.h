/* context.h - a space for messages among a group of processes: the part of a communicator that
 * communication needs. Messages may arrive for a context before this process has made it. */
#pragma once

#include "msg/group.h"

struct bsend_buffer;
struct coll_state;
struct matcher;

struct context {
    int references;
    int rank; /* this process's, in group */
    uint64_t id;
    struct group *group;
    struct group *peers; /* whom ranks in calls refer to: group, or the remote group */
    bool inter;
    struct matcher *matcher;
    uint64_t derived; /* how many ids context_derive_id has given out */
    struct bsend_buffer *bsend_buffer;
    struct context *twin; /* for partitioned messages; NULL until the first */

    /* The layers above hang their state here. Each hook that is set runs on destruction. */
    struct coll_state *coll;
    void (*destroy_coll)(struct coll_state *coll);
    void *owner; /* the communicator, whose error handler serves this context's requests */
    void (*destroy_owner)(void *owner);
};

enum { CONTEXT_WORLD_ID = 1, CONTEXT_SELF_ID = 2 };

/* Takes its own references to the groups. remote is NULL except for an intercommunicator.
 * Every member, on both sides, passes the same id. No message is sent. */
struct context *context_create(uint64_t id, struct group *group, struct group *remote);

static inline bool context_is_inter(const struct context *context) {
    return context->inter;
}

/* The id for a child of parent, without communication. Every member of parent calls it, in the
 * same order, whether or not it joins the child. Children with no member in common may share it. */
uint64_t context_derive_id(struct context *parent);

/* An id that nobody else will think of, for a leader to hand to the other members. */
uint64_t context_fresh_id(void);

/* Pending requests hold references too, so a context outlives them. */
static inline void context_hold(struct context *context) {
    context->references++;
}

void context_destroy(struct context *context);

static inline void context_release(struct context *context) {
    if (unlikely(--context->references == 0))
        context_destroy(context);
}
