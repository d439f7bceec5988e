/* reductions.h - one random reduction, beside its model. */
#pragma once

#include <pthread.h>

#include "trial.h"

enum reduction_pattern {
    REDUCE,
    ALLREDUCE,
    REDUCE_SCATTER_BLOCK,
    REDUCE_SCATTER,
    SCAN,
    EXSCAN,
    REDUCTION_PATTERNS
};
enum operation { PREDEFINED, COMMUTING, ORDERED, OPERATIONS };

struct reduction {
    struct trial *trial;
    enum reduction_pattern pattern;
    enum operation operation;
    struct shape element;
    struct root root;
    int in_place;
    int shares[MOST_RANKS]; /* of a scattered result */
    int total, first, kept; /* elements: given, before this process's result, and in it */
    struct side out, in;
};

/* Any thread may apply an operation, so its datatype carries the reduction as an attribute. */
static int reduction_key;

static inline void make_reduction_key(void) {
    MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, &reduction_key, NULL);
}

/* For ORDERED, a byte's halves are a and b of the map x -> ax + b, with a made odd. */
static inline unsigned char combine(enum operation operation, unsigned char left,
                                    unsigned char right) {
    if (operation != ORDERED)
        return operation == PREDEFINED ? left ^ right : left + right;
    int factor = left >> 4 | 1;
    return (factor * (right >> 4 | 1)) << 4 | ((factor * right + left) & 15);
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI's prototype
static inline void apply(void *in, void *inout, int *count, MPI_Datatype *type) {
    unsigned char *left = in, *right = inout;
    const struct reduction *call = NULL;
    int found = 0;
    MPI_Type_get_attr(*type, reduction_key, &call, &found);
    CHECK(found && *type == call->element.type);
    for (long byte = 0; byte < *count * call->element.size; byte++) {
        long at = shape_locate(&call->element, byte);
        right[at] = combine(call->operation, left[at], right[at]);
    }
}

static inline MPI_Op make_operation(struct reduction *call) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_reduction_key);
    MPI_Type_dup(call->trial->unit.type, &call->element.type);
    MPI_Type_set_attr(call->element.type, reduction_key, call);
    MPI_Op op;
    MPI_Op_create(apply, call->operation == COMMUTING, &op);
    return op;
}

static inline void plan_counts(struct reduction *call, int units) {
    const struct team *team = call->trial->team;
    call->total = call->kept = units;
    if (call->pattern != REDUCE_SCATTER_BLOCK && call->pattern != REDUCE_SCATTER)
        return;
    int others = team->is_inter ? team->peers : 1; /* two groups need the same total */
    call->total = (int)round_up(units, (long)team->size * others);
    int share = call->total / team->size;
    for (int i = 0; i < team->size; i++)
        call->shares[i] = share;
    for (int i = 1; call->pattern == REDUCE_SCATTER && i < team->size; i++) {
        int moved = roll(&call->trial->shared, share + 1);
        call->shares[i] -= moved;
        call->shares[roll(&call->trial->shared, i)] += moved;
    }
    for (int i = 0; i < team->rank; i++)
        call->first += call->shares[i];
    call->kept = call->shares[team->rank];
}

static inline void make_side(struct reduction *call, struct side *side, int count) {
    *side = (struct side){.blocks = 1, .shapes = {call->element}, .counts = {count}};
    side_place(side, &call->trial->own, DENSE);
}

/* Loads fresh data, and leaves in the model what the call should make of it. */
static inline void prepare_reduction(struct reduction *call, enum round round) {
    const struct team *team = call->trial->team;
    struct side *given = call->in_place ? &call->in : &call->out;
    side_expect(given, 0, mix(own_id(team), round));
    side_load(given);
    int ranks = call->pattern == SCAN     ? team->rank + 1
                : call->pattern == EXSCAN ? team->rank
                                          : team->peers;
    if (!ranks || (call->pattern == REDUCE && !call->root.is_root))
        return;
    for (long byte = 0; byte < call->kept * call->element.size; byte++) {
        long at = call->first * call->element.size + byte;
        unsigned char result = content(mix(peer_id(team, 0), round), at);
        for (int peer = 1; peer < ranks; peer++)
            result = combine(call->operation, result, content(mix(peer_id(team, peer), round), at));
        *side_byte(&call->in, 0, byte) = result;
    }
}

static inline void run_reduction(struct reduction *call, enum round round, MPI_Op op) {
    const void *from = call->in_place ? MPI_IN_PLACE : call->out.buffer;
    void *to = call->in.buffer;
    MPI_Comm comm = call->trial->team->comm;
    MPI_Datatype type = call->element.type;
    int count = call->kept;
    if (call->pattern == REDUCE)
        COLLECTIVE(round, Reduce, reduce, from, to, count, type, op, call->root.argument, comm);
    else if (call->pattern == ALLREDUCE)
        COLLECTIVE(round, Allreduce, allreduce, from, to, count, type, op, comm);
    else if (call->pattern == REDUCE_SCATTER_BLOCK)
        COLLECTIVE(round, Reduce_scatter_block, reduce_scatter_block, from, to, count, type, op,
                   comm);
    else if (call->pattern == REDUCE_SCATTER)
        COLLECTIVE(round, Reduce_scatter, reduce_scatter, from, to, call->shares, type, op, comm);
    else if (call->pattern == SCAN)
        COLLECTIVE(round, Scan, scan, from, to, count, type, op, comm);
    else
        COLLECTIVE(round, Exscan, exscan, from, to, count, type, op, comm);
}

static inline void check_result(struct reduction *call) {
    const unsigned char *result = call->in.actual + side_origin(&call->in);
    side_fetch(&call->in);
    /* In place, the input beyond a scattered result may become anything. */
    for (long byte = call->kept * call->element.size; byte < side_bytes(&call->in, 0); byte++)
        *side_byte(&call->in, 0, byte) = result[shape_locate(&call->element, byte)];
    side_check(&call->in);
    side_check(&call->out);
}

static inline void reduce(struct trial *trial) {
    const struct team *team = trial->team;
    struct reduction call = {
        trial, .pattern = roll(&trial->shared, team->is_inter ? SCAN : REDUCTION_PATTERNS)};
    call.root = choose_root(team, roll(&trial->shared, 1000));
    call.in_place = !roll(&trial->shared, 3) && !team->is_inter &&
                    (call.pattern != REDUCE || call.root.is_root);
    call.operation = roll(&trial->shared, OPERATIONS);
    call.element = call.operation == PREDEFINED ? shape_basic(&trial->shared) : trial->unit;
    MPI_Op op = call.operation == PREDEFINED ? MPI_BXOR : make_operation(&call);
    long bytes = trial->unit.size * trial->bundles * (1 + roll(&trial->shared, MOST_BLOCKS));
    plan_counts(&call, (int)(bytes / call.element.size));
    make_side(&call, &call.out, call.total);
    make_side(&call, &call.in, call.in_place ? call.total : call.kept);

    for (enum round round = trial->first_round; round <= trial->last_round; round++) {
        prepare_reduction(&call, round);
        run_reduction(&call, round, op);
        check_result(&call);
    }
    side_free_memory(&call.out);
    side_free_memory(&call.in);
    if (call.operation == PREDEFINED) {
        shape_free(&call.element);
    } else {
        MPI_Type_free(&call.element.type);
        MPI_Op_free(&op);
    }
}
