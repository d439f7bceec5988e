/* Reduce, allreduce, both reduce-scatters and both scans combine the right ranks' data in rank
 * order: in place, with zero counts, and with a user's operation that does not commute, on a
 * datatype with gaps.
 * Ranks: 1 2 3 8 37 67 5 */
#include "collective.h"

enum call { REDUCE, ALLREDUCE, SCATTER_BLOCK, SCATTER, SCAN, EXSCAN, CALLS };
static const char *const call_names[] = {"reduce",         "allreduce", "reduce_scatter_block",
                                         "reduce_scatter", "scan",      "exscan"};

/* Data repeats with this period, which keeps the model cheap. */
enum { PERIOD = 251 };

/* An element stands for the function x -> factor * x + term. */
struct element {
    unsigned factor, term;
};

static struct element add(struct element left, struct element right) {
    return (struct element){left.factor + right.factor, left.term + right.term};
}

static struct element compose(struct element left, struct element right) {
    return (struct element){left.factor * right.factor, left.term * right.factor + right.term};
}

/* How elements are laid out and combined. */
static struct method {
    const char *name;
    struct element (*combine)(struct element, struct element);
    int stride, offset; /* in integers */
    int items;          /* of the datatype in an element */
    MPI_Datatype type;
    MPI_Op op;
} methods[] = {
    {.name = "MPI_SUM", .combine = add, .stride = 2, .items = 2},
    {.name = "an ordered operation", .combine = compose, .stride = 2, .items = 1},
    {.name = "an ordered operation with gaps",
     .combine = compose,
     .stride = 3,
     .offset = 1,
     .items = 1},
    {.name = "a commuting operation with gaps",
     .combine = add,
     .stride = 4,
     .offset = 1,
     .items = 1},
};

static struct element *element_at(const struct method *method, void *memory, int index) {
    return (struct element *)((int *)memory + (size_t)index * method->stride + method->offset);
}

static void user_operation(void *left, void *right, int *count, MPI_Datatype *type) {
    const struct method *method = methods;
    while (method->type != *type)
        CHECK(++method < methods + COUNT_OF(methods));
    for (int i = 0; i < *count; i++)
        *element_at(method, right, i) =
            method->combine(*element_at(method, left, i), *element_at(method, right, i));
}

static void make_methods(void) {
    methods[0].type = MPI_UNSIGNED;
    methods[0].op = MPI_SUM;
    for (struct method *method = methods + 1; method < methods + COUNT_OF(methods); method++) {
        MPI_Datatype pair;
        MPI_Type_create_indexed_block(1, 2, &method->offset, MPI_UNSIGNED, &pair);
        MPI_Type_create_resized(pair, 0, method->stride * (MPI_Aint)sizeof(int), &method->type);
        MPI_Type_free(&pair);
        MPI_Type_commit(&method->type);
        MPI_Op_create(user_operation, method->combine == add, &method->op);
    }
}

struct trial {
    const struct team *team;
    const struct method *method;
    enum call call;
    struct root root;
    int in_place;
    int total;        /* elements that each rank brings */
    int first, share; /* those of the result that this rank gets */
    int contributors; /* to that result: so many of the lowest peers */
    int shares[MOST_RANKS];
};

static void call(const struct trial *trial, const int *out, int *in, enum round round) {
    const struct method *method = trial->method;
    const void *from = trial->in_place ? MPI_IN_PLACE : out;
    int count = trial->total * method->items;
    MPI_Datatype type = method->type;
    MPI_Comm comm = trial->team->comm;
    if (trial->call == REDUCE)
        COLLECTIVE(round, Reduce, reduce, from, trial->root.is_root ? in : NULL, count, type,
                   method->op, trial->root.argument, comm);
    else if (trial->call == ALLREDUCE)
        COLLECTIVE(round, Allreduce, allreduce, from, in, count, type, method->op, comm);
    else if (trial->call == SCATTER_BLOCK)
        COLLECTIVE(round, Reduce_scatter_block, reduce_scatter_block, from, in, trial->shares[0],
                   type, method->op, comm);
    else if (trial->call == SCATTER)
        COLLECTIVE(round, Reduce_scatter, reduce_scatter, from, in, trial->shares, type, method->op,
                   comm);
    else if (trial->call == SCAN)
        COLLECTIVE(round, Scan, scan, from, in, count, type, method->op, comm);
    else
        COLLECTIVE(round, Exscan, exscan, from, in, count, type, method->op, comm);
}

/* Two groups must scatter the same total. In the varying form, odd ranks give their share away. */
static void divide(struct trial *trial, int length) {
    const struct team *team = trial->team;
    int each = (length + world_size - 1) / world_size * (team->is_inter ? team->peers : 1);
    trial->total = each * team->size;
    for (int rank = 0; rank < team->size; rank++) {
        int share = each;
        if (trial->call == SCATTER && (rank ^ 1) < team->size)
            share = rank % 2 ? 0 : 2 * each;
        trial->shares[rank] = share * trial->method->items;
        trial->first += rank < team->rank ? share : 0;
        trial->share = rank == team->rank ? share : trial->share;
    }
}

static void plan(struct trial *trial, int length) {
    trial->total = trial->share = length;
    trial->contributors = trial->team->peers;
    if (trial->call == SCATTER || trial->call == SCATTER_BLOCK)
        divide(trial, length);
    if (trial->call == SCAN || trial->call == EXSCAN)
        trial->contributors = trial->team->rank + (trial->call == SCAN);
    if (trial->contributors == 0 || (trial->call == REDUCE && !trial->root.is_root))
        trial->share = 0;
}

/* Writes elements first and on of what the processes with count ids from id come to together. */
static void write_combined(const struct trial *trial, int *memory, int first, int length, int id,
                           int count, enum round round) {
    struct element period[PERIOD];
    for (int i = 0; i < PERIOD && i < length; i++)
        for (int j = 0; j < count; j++) {
            unsigned seed = ((first + i) % PERIOD * 2 * MOST_RANKS + id + j) * ROUNDS + round;
            struct element next = {seed * 2654435761U | 1, seed * 40503U};
            period[i] = j ? trial->method->combine(period[i], next) : next;
        }
    for (int i = 0; i < length; i++)
        *element_at(trial->method, memory, i) = period[i % PERIOD];
}

static void run_rounds(const struct trial *trial) {
    int stride = trial->method->stride, length = trial->total * stride + 1;
    size_t bytes = length * sizeof(int);
    int *out = check_allocate(bytes, 1), *in = check_allocate(bytes, 1);
    int *offered = check_allocate(bytes, 1), *expected = check_allocate(bytes, 1);
    for (enum round round = 0; round < ROUNDS; round++) {
        memset(offered, GAP, bytes);
        write_combined(trial, offered, 0, trial->total, own_id(trial->team), 1, round);
        memset(expected, GAP, bytes);
        memcpy(out, offered, bytes);
        memcpy(in, trial->in_place ? offered : expected, bytes);
        write_combined(trial, expected, trial->first, trial->share, peer_id(trial->team, 0),
                       trial->contributors, round);
        call(trial, out, in, round);
        int rest_is_undefined = trial->in_place || trial->contributors == 0;
        check_integers(in, expected, rest_is_undefined ? trial->share * stride : length, round);
        check_integers(out, offered, length, round);
    }
    free(out);
    free(in);
    free(offered);
    free(expected);
}

static void try(const struct team *team, enum call which, const struct method *method, int length) {
    for (int in_place = 0; in_place <= !team->is_inter; in_place++) {
        if (skips_trial())
            continue;
        struct trial trial = {.team = team, .method = method, .call = which};
        trial.root = choose_root(team, length + in_place + (int)(method - methods));
        trial.in_place = in_place && (which != REDUCE || trial.root.is_root);
        check_case("%s of %d elements by %s on %s, root %d%s", call_names[which], length,
                   method->name, team->name, trial.root.argument, in_place ? ", in place" : "");
        plan(&trial, length);
        run_rounds(&trial);
    }
}

static void test(const struct team *team) {
    static const int lengths[] = {0, 1, 3, 30, 1025};
    int is_world = team->comm == MPI_COMM_WORLD;
    for (enum call which = 0; which < (team->is_inter ? SCAN : CALLS); which++) {
        for (const struct method *method = methods; method < methods + COUNT_OF(methods); method++)
            for (int i = 0; i < COUNT_OF(lengths); i++)
                try(team, which, method, lengths[i]);
        try(team, which, &methods[0], is_world ? 70001 : 9001);
        try(team, which, &methods[2], is_world ? 20011 : 9001);
    }
}

int main(void) {
    check_start();
    make_methods();
    on_every_team(test);
    for (int i = 1; i < COUNT_OF(methods); i++) {
        MPI_Type_free(&methods[i].type);
        MPI_Op_free(&methods[i].op);
    }
    return check_finish();
}
