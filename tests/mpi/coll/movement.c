/* Broadcast, gather, scatter, allgather and alltoall, with their v and w forms, put each block
 * where it belongs and touch nothing else: in place, with zero counts, and with type maps that
 * differ from rank to rank.
 * Ranks: 1 2 3 8 37 67 5 */
#include "blocks.h"

enum call {
    BCAST,
    GATHER,
    GATHERV,
    SCATTER,
    SCATTERV,
    ALLGATHER,
    ALLGATHERV,
    ALLTOALL,
    ALLTOALLV,
    ALLTOALLW,
    CALLS
};
enum flow { FROM_ROOT, TO_ROOT, AMONG_ALL };

static const struct shape {
    const char *name;
    enum flow flow;
    int is_personal; /* a sender has a different block for each receiver */
    int is_varying;
} shapes[CALLS] = {
    {"bcast", FROM_ROOT, 0, 0},      {"gather", TO_ROOT, 0, 0},     {"gatherv", TO_ROOT, 0, 1},
    {"scatter", FROM_ROOT, 1, 0},    {"scatterv", FROM_ROOT, 1, 1}, {"allgather", AMONG_ALL, 0, 0},
    {"allgatherv", AMONG_ALL, 0, 1}, {"alltoall", AMONG_ALL, 1, 0}, {"alltoallv", AMONG_ALL, 1, 1},
    {"alltoallw", AMONG_ALL, 1, 1},
};

struct trial {
    const struct team *team;
    const struct shape *shape;
    struct root root;
    int length, in_place;
    struct blocks out, in;
};

static void call(struct trial *trial, enum round round) {
    struct blocks *out = &trial->out, *in = &trial->in, *only = trial->root.is_root ? out : in;
    const void *from = trial->in_place ? MPI_IN_PLACE : out->memory;
    void *into = trial->in_place ? MPI_IN_PLACE : in->memory;
    int root = trial->root.argument;
    MPI_Comm comm = trial->team->comm;
    switch (trial->shape - shapes) {
    case BCAST:
        COLLECTIVE(round, Bcast, bcast, only->memory, only->count,
                   only->memory ? only->type : MPI_INT, root, comm);
        break;
    case GATHER:
        COLLECTIVE(round, Gather, gather, from, out->count, out->type, in->memory, in->count,
                   in->type, root, comm);
        break;
    case GATHERV:
        COLLECTIVE(round, Gatherv, gatherv, from, out->count, out->type, in->memory, in->lengths,
                   in->offsets, in->type, root, comm);
        break;
    case SCATTER:
        COLLECTIVE(round, Scatter, scatter, out->memory, out->count, out->type, into, in->count,
                   in->type, root, comm);
        break;
    case SCATTERV:
        COLLECTIVE(round, Scatterv, scatterv, out->memory, out->lengths, out->offsets, out->type,
                   into, in->count, in->type, root, comm);
        break;
    case ALLGATHER:
        COLLECTIVE(round, Allgather, allgather, from, out->count, out->type, in->memory, in->count,
                   in->type, comm);
        break;
    case ALLGATHERV:
        COLLECTIVE(round, Allgatherv, allgatherv, from, out->count, out->type, in->memory,
                   in->lengths, in->offsets, in->type, comm);
        break;
    case ALLTOALL:
        COLLECTIVE(round, Alltoall, alltoall, from, out->count, out->type, in->memory, in->count,
                   in->type, comm);
        break;
    case ALLTOALLV:
        COLLECTIVE(round, Alltoallv, alltoallv, from, out->lengths, out->offsets, out->type,
                   in->memory, in->lengths, in->offsets, in->type, comm);
        break;
    default:
        COLLECTIVE(round, Alltoallw, alltoallw, from, out->w_counts, out->w_offsets, out->w_types,
                   in->memory, in->w_counts, in->w_offsets, in->w_types, comm);
    }
}

/* What tells a sender's blocks apart. */
static int addressee(const struct trial *trial, int id) {
    return trial->shape->is_personal ? id : 0;
}

static int sender_of(const struct trial *trial, int block) {
    return peer_id(trial->team, trial->shape->flow == FROM_ROOT ? trial->root.argument : block);
}

/* A third of the varying blocks are empty. Both directions agree, as alltoall in place needs. */
static int length_between(const struct trial *trial, int from, int to) {
    return trial->length * (trial->shape->is_varying ? (from + addressee(trial, to) + 1) % 3 : 1);
}

static void lay_out(struct trial *trial, enum layout out_layout, enum layout in_layout) {
    const struct team *team = trial->team;
    const struct shape *shape = trial->shape;
    int is_root = trial->root.is_root, is_member = trial->root.talks_to_root;
    int sends = shape->flow == AMONG_ALL || (shape->flow == TO_ROOT ? is_member : is_root);
    int receives = shape->flow == AMONG_ALL || (shape->flow == TO_ROOT ? is_root : is_member);
    if (shape == &shapes[BCAST] && is_root)
        receives = 0;
    if (trial->in_place)
        *(shape->flow == FROM_ROOT ? &receives : &sends) = 0;

    struct blocks *out = &trial->out, *in = &trial->in;
    *out = *in = NO_BLOCKS;
    out->block_count = sends * (shape->is_personal ? team->peers : 1);
    in->block_count = receives * (shape->flow == FROM_ROOT ? 1 : team->peers);
    for (int i = 0; i < out->block_count; i++)
        out->lengths[i] = length_between(trial, own_id(team), peer_id(team, i));
    for (int i = 0; i < in->block_count; i++)
        in->lengths[i] = length_between(trial, sender_of(trial, i), own_id(team));
    if (sends)
        blocks_lay_out(out, out_layout, shape->is_varying && shape->is_personal);
    if (receives)
        blocks_lay_out(in, in_layout, shape->is_varying && shape->flow != FROM_ROOT);
}

static void fill(struct trial *trial, enum round round) {
    const struct team *team = trial->team;
    struct blocks *out = &trial->out, *in = &trial->in;
    int self = own_id(team);
    blocks_clear(out);
    blocks_clear(in);
    for (int i = 0; i < out->block_count; i++)
        blocks_offer(out, i, self, addressee(trial, peer_id(team, i)), round);
    for (int i = 0; i < in->block_count; i++) {
        blocks_write(in, in->expected, i, sender_of(trial, i), addressee(trial, self), round);
        if (trial->in_place && (trial->shape->is_personal || i == team->rank))
            blocks_write(in, in->memory, i, self, addressee(trial, peer_id(team, i)), round);
    }
}

static void try(const struct team *team, const struct shape *shape, int length, int variant) {
    int mixed = variant & 1, in_place = variant & 2;
    if ((in_place && (team->is_inter || shape == &shapes[BCAST])) || skips_trial())
        return;
    struct trial trial = {.team = team, .shape = shape, .length = length};
    trial.root = choose_root(team, length + variant);
    trial.in_place = in_place && (shape->flow == AMONG_ALL || trial.root.is_root);
    check_case("%s of %d integers on %s, root %d%s%s", shape->name, length, team->name,
               trial.root.argument, in_place ? ", in place" : "", mixed ? ", mixed types" : "");
    lay_out(&trial, mixed * (world_rank + length) % LAYOUTS,
            mixed * (world_rank + length + 1) % LAYOUTS);
    for (enum round round = 0; round < ROUNDS; round++) {
        fill(&trial, round);
        call(&trial, round);
        blocks_check(&trial.in, round);
        blocks_check(&trial.out, round);
    }
    blocks_free(&trial.out);
    blocks_free(&trial.in);
}

static void test(const struct team *team) {
    static const int lengths[] = {0, 1, 2, 13, 300, 2049};
    for (const struct shape *shape = shapes; shape < shapes + CALLS; shape++)
        for (int variant = 0; variant < 4; variant++) {
            for (int i = 0; i < COUNT_OF(lengths); i++)
                try(team, shape, lengths[i], variant);
            int large = shape == &shapes[BCAST] ? 300007 : 140009 / world_size;
            if (team->comm == MPI_COMM_WORLD || variant == 0)
                try(team, shape, large, variant);
        }
}

int main(void) {
    check_start();
    on_every_team(test);
    return check_finish();
}
