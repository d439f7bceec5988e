/* movement.h - one random collective that moves data, beside its model. */
#pragma once

#include "trial.h"

enum pattern { BCAST, GATHER, SCATTER, ALLGATHER, ALLTOALL, PATTERNS };

struct call {
    struct trial *trial;
    enum pattern pattern;
    enum spacing spacing; /* plain, v or w */
    struct root root;
    int in_place;
    struct side out, in;
};

/* Names the block from one process to another; only what the pattern tells apart counts. */
static inline uint64_t key_of(const struct call *call, int from, int to) {
    enum pattern pattern = call->pattern;
    return mix(mix(call->trial->seed, pattern == BCAST || pattern == SCATTER ? 0 : from),
               pattern == SCATTER || pattern == ALLTOALL ? to : 0);
}

static inline int bundles_of(const struct call *call, int from, int to) {
    if (call->spacing == DENSE)
        return call->trial->bundles;
    uint64_t key = key_of(call, from, to);
    if (call->in_place && call->pattern == ALLTOALL) /* a pair swaps equal amounts */
        key += key_of(call, to, from);
    return (int)(key % (call->trial->bundles + 1));
}

static inline int sends_each_its_own(const struct call *call) {
    return call->pattern == SCATTER || call->pattern == ALLTOALL;
}

static inline int receives_from_each(const struct call *call) {
    return call->pattern != BCAST && call->pattern != SCATTER;
}

static inline void make_sides(struct call *call) {
    struct trial *trial = call->trial;
    const struct team *team = trial->team;
    int sent[MOST_RANKS] = {0}, received[MOST_RANKS] = {0};
    for (int peer = 0; peer < team->peers; peer++) {
        sent[peer] = bundles_of(call, own_id(team), peer_id(team, peer));
        received[peer] = bundles_of(call, peer_id(team, peer), own_id(team));
    }
    int many = sends_each_its_own(call);
    side_make(&call->out, &trial->own, &trial->unit, many ? team->peers : 1, sent,
              many ? call->spacing : DENSE);
    many = receives_from_each(call);
    side_make(&call->in, &trial->own, &trial->unit, many ? team->peers : 1, received,
              many ? call->spacing : DENSE);
}

/* Loads fresh data, and leaves in the model what the call should make of it. */
static inline void prepare(struct call *call, enum round round) {
    const struct team *team = call->trial->team;
    int self = own_id(team);
    for (int i = 0; i < call->out.blocks; i++)
        side_expect(&call->out, i, key_of(call, self, peer_id(team, i)) + round);
    side_load(&call->out);
    for (int i = 0; call->in_place && call->pattern != SCATTER && i < call->in.blocks; i++)
        if (call->pattern == ALLTOALL || i == team->rank)
            side_expect(&call->in, i, key_of(call, self, peer_id(team, i)) + round);
    side_load(&call->in);

    struct root root = call->root;
    int receives = call->pattern == GATHER    ? root.is_root
                   : call->pattern == BCAST   ? root.talks_to_root && !root.is_root
                   : call->pattern == SCATTER ? root.talks_to_root && !call->in_place
                                              : 1;
    for (int i = 0; receives && i < call->in.blocks; i++)
        side_expect(&call->in, i, key_of(call, peer_id(team, i), self) + round);
}

#define ONE(side, address) (address), (side)->counts[0], (side)->types[0]
#define EACH(side, address) (address), (side)->counts, (side)->places, (side)->types[0]
#define EACH_TYPED(side, address) (address), (side)->counts, (side)->byte_places, (side)->types

static inline void run_rooted(struct call *call, enum round round, const void *from, void *to) {
    struct side *out = &call->out, *in = &call->in, *data = call->root.is_root ? out : in;
    MPI_Comm comm = call->trial->team->comm;
    int root = call->root.argument;
    if (call->pattern == BCAST)
        COLLECTIVE(round, Bcast, bcast, ONE(data, data->buffer), root, comm);
    else if (call->pattern == GATHER && call->spacing == DENSE)
        COLLECTIVE(round, Gather, gather, ONE(out, from), ONE(in, to), root, comm);
    else if (call->pattern == GATHER)
        COLLECTIVE(round, Gatherv, gatherv, ONE(out, from), EACH(in, to), root, comm);
    else if (call->spacing == DENSE)
        COLLECTIVE(round, Scatter, scatter, ONE(out, from), ONE(in, to), root, comm);
    else
        COLLECTIVE(round, Scatterv, scatterv, EACH(out, from), ONE(in, to), root, comm);
}

static inline void run_rootless(struct call *call, enum round round, const void *from, void *to) {
    struct side *out = &call->out, *in = &call->in;
    MPI_Comm comm = call->trial->team->comm;
    if (call->pattern == ALLGATHER && call->spacing == DENSE)
        COLLECTIVE(round, Allgather, allgather, ONE(out, from), ONE(in, to), comm);
    else if (call->pattern == ALLGATHER)
        COLLECTIVE(round, Allgatherv, allgatherv, ONE(out, from), EACH(in, to), comm);
    else if (call->spacing == DENSE)
        COLLECTIVE(round, Alltoall, alltoall, ONE(out, from), ONE(in, to), comm);
    else if (call->spacing == SCATTERED)
        COLLECTIVE(round, Alltoallv, alltoallv, EACH(out, from), EACH(in, to), comm);
    else
        COLLECTIVE(round, Alltoallw, alltoallw, EACH_TYPED(out, from), EACH_TYPED(in, to), comm);
}

static inline void move(struct trial *trial) {
    struct call call = {trial, .pattern = roll(&trial->shared, PATTERNS)};
    int is_rooted = call.pattern < ALLGATHER;
    call.spacing = roll(&trial->shared, call.pattern == BCAST ? 1 : 2 + (call.pattern == ALLTOALL));
    call.root = choose_root(trial->team, roll(&trial->shared, 1000));
    call.in_place = !roll(&trial->shared, 3) && !trial->team->is_inter && call.pattern != BCAST &&
                    (!is_rooted || call.root.is_root);
    make_sides(&call);
    void *from = call.in_place && call.pattern != SCATTER ? MPI_IN_PLACE : call.out.buffer;
    void *to = call.in_place && call.pattern == SCATTER ? MPI_IN_PLACE : call.in.buffer;
    for (enum round round = trial->first_round; round <= trial->last_round; round++) {
        prepare(&call, round);
        (is_rooted ? run_rooted : run_rootless)(&call, round, from, to);
        side_check(&call.in);
        side_check(&call.out);
    }
    side_free(&call.out);
    side_free(&call.in);
}
