/* Reductions agree with a naive model, in every form, whatever the communicator, root, sizes and
 * datatype, and keep rank order for an operation that does not commute.
 * Ranks: 1 2 3 6 */
#include "trial.h"

enum pattern { REDUCE, ALLREDUCE, REDUCE_SCATTER_BLOCK, REDUCE_SCATTER, SCAN, EXSCAN, PATTERNS };
enum operation { PREDEFINED, COMMUTING, ORDERED, OPERATIONS };

static enum operation operation;
static struct shape element;

/* For ORDERED, a byte's halves are a and b of the map x -> ax + b, with a made odd. */
static unsigned char combine(unsigned char left, unsigned char right) {
    if (operation != ORDERED)
        return operation == PREDEFINED ? left ^ right : left + right;
    int factor = left >> 4 | 1;
    return (factor * (right >> 4 | 1)) << 4 | ((factor * right + left) & 15);
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI's prototype
static void apply(void *in, void *inout, int *count, MPI_Datatype *type) {
    unsigned char *left = in, *right = inout;
    CHECK(*type == element.type);
    for (long byte = 0; byte < *count * element.size; byte++) {
        long at = shape_locate(&element, byte);
        right[at] = combine(left[at], right[at]);
    }
}

struct call {
    struct trial *trial;
    enum pattern pattern;
    struct root root;
    int in_place;
    int shares[MOST_RANKS]; /* of a scattered result */
    int total, first, kept; /* elements: given, before this process's result, and in it */
    struct side out, in;
};

static void plan_counts(struct call *call, int units) {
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

static void make_side(struct call *call, struct side *side, int count) {
    *side = (struct side){.blocks = 1, .shapes = {element}, .counts = {count}};
    side_place(side, &call->trial->own, DENSE);
}

/* Loads fresh data, and leaves in the model what the call should make of it. */
static void prepare(struct call *call, enum round round) {
    const struct team *team = call->trial->team;
    struct side *given = call->in_place ? &call->in : &call->out;
    side_expect(given, 0, mix(own_id(team), round));
    side_load(given);
    int ranks = call->pattern == SCAN     ? team->rank + 1
                : call->pattern == EXSCAN ? team->rank
                                          : team->peers;
    if (!ranks || (call->pattern == REDUCE && !call->root.is_root))
        return;
    for (long byte = 0; byte < call->kept * element.size; byte++) {
        long at = call->first * element.size + byte;
        unsigned char result = content(mix(peer_id(team, 0), round), at);
        for (int peer = 1; peer < ranks; peer++)
            result = combine(result, content(mix(peer_id(team, peer), round), at));
        *side_byte(&call->in, 0, byte) = result;
    }
}

static void run(struct call *call, enum round round, MPI_Op op) {
    const void *from = call->in_place ? MPI_IN_PLACE : call->out.buffer;
    void *to = call->in.buffer;
    MPI_Comm comm = call->trial->team->comm;
    MPI_Datatype type = element.type;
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

static void check_result(struct call *call) {
    /* In place, the input beyond a scattered result may become anything. */
    for (long byte = call->kept * element.size; byte < side_bytes(&call->in, 0); byte++)
        *side_byte(&call->in, 0, byte) = call->in.buffer[shape_locate(&element, byte)];
    side_check(&call->in);
    side_check(&call->out);
}

static void reduce(struct trial *trial) {
    const struct team *team = trial->team;
    struct call call = {trial, .pattern = roll(&trial->shared, team->is_inter ? SCAN : PATTERNS)};
    call.root = choose_root(team, roll(&trial->shared, 1000));
    call.in_place = !roll(&trial->shared, 3) && !team->is_inter &&
                    (call.pattern != REDUCE || call.root.is_root);
    operation = roll(&trial->shared, OPERATIONS);
    MPI_Op op = MPI_BXOR;
    if (operation != PREDEFINED)
        MPI_Op_create(apply, operation == COMMUTING, &op);
    element = operation == PREDEFINED ? shape_basic(&trial->shared) : trial->unit;
    long bytes = trial->unit.size * trial->bundles * (1 + roll(&trial->shared, MOST_BLOCKS));
    plan_counts(&call, (int)(bytes / element.size));
    make_side(&call, &call.out, call.total);
    make_side(&call, &call.in, call.in_place ? call.total : call.kept);

    for (enum round round = 0; round < ROUNDS; round++) {
        prepare(&call, round);
        run(&call, round, op);
        check_result(&call);
    }
    side_free_memory(&call.out);
    side_free_memory(&call.in);
    if (operation == PREDEFINED)
        shape_free(&element);
    else
        MPI_Op_free(&op);
}

int main(void) {
    return run_trials(reduce, 150);
}
