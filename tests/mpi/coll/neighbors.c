/* Neighbourhood collectives exchange blocks along the edges of each kind of topology, also where
 * a neighbour is missing, is the process itself, or is there twice.
 * Ranks: 1 2 3 8 5 */
#include "blocks.h"

enum call { ALLGATHER, ALLGATHERV, ALLTOALL, ALLTOALLV, ALLTOALLW, CALLS };

/* What comes in as block i is block their_blocks[i] of sources[i]. */
struct neighborhood {
    const char *name;
    MPI_Comm comm;
    int source_count, destination_count;
    int sources[MOST_RANKS], their_blocks[MOST_RANKS];
};

static void call(enum call which, struct blocks *out, struct blocks *in, MPI_Comm comm,
                 enum round round) {
    if (which == ALLGATHER)
        COLLECTIVE(round, Neighbor_allgather, neighbor_allgather, out->memory, out->count,
                   out->type, in->memory, in->count, in->type, comm);
    else if (which == ALLGATHERV)
        COLLECTIVE(round, Neighbor_allgatherv, neighbor_allgatherv, out->memory, out->count,
                   out->type, in->memory, in->lengths, in->offsets, in->type, comm);
    else if (which == ALLTOALL)
        COLLECTIVE(round, Neighbor_alltoall, neighbor_alltoall, out->memory, out->count, out->type,
                   in->memory, in->count, in->type, comm);
    else if (which == ALLTOALLV)
        COLLECTIVE(round, Neighbor_alltoallv, neighbor_alltoallv, out->memory, out->lengths,
                   out->offsets, out->type, in->memory, in->lengths, in->offsets, in->type, comm);
    else
        COLLECTIVE(round, Neighbor_alltoallw, neighbor_alltoallw, out->memory, out->w_counts,
                   out->w_addresses, out->w_types, in->memory, in->w_counts, in->w_addresses,
                   in->w_types, comm);
}

static void try(const struct neighborhood *around, enum call which, int length) {
    check_case("call %d of %d integers on %s", which, length, around->name);
    int personal = which >= ALLTOALL, varying = which != ALLGATHER && which != ALLTOALL;
    struct blocks out = {.block_count = personal ? around->destination_count : 1};
    struct blocks in = {.block_count = around->source_count};
    out.lengths[0] = in.lengths[0] = length;
    for (int i = 0; i < out.block_count; i++)
        out.lengths[i] = length * (varying ? (world_rank + i + 1) % 3 : 1);
    for (int i = 0; i < in.block_count; i++) {
        int known = varying && around->sources[i] != MPI_PROC_NULL;
        in.lengths[i] =
            length *
            (known ? (around->sources[i] + personal * around->their_blocks[i] + 1) % 3 : 1);
    }
    blocks_lay_out(&out, (world_rank + length) % LAYOUTS, varying && personal);
    blocks_lay_out(&in, length % LAYOUTS, varying);

    for (enum round round = 0; round < ROUNDS; round++) {
        blocks_clear(&out);
        blocks_clear(&in);
        for (int i = 0; i < out.block_count; i++)
            blocks_offer(&out, i, world_rank, i, round);
        for (int i = 0; i < in.block_count; i++)
            if (around->sources[i] != MPI_PROC_NULL)
                blocks_write(&in, in.expected, i, around->sources[i],
                             personal * around->their_blocks[i], round);
        call(which, &out, &in, around->comm, round);
        blocks_check(&in, round);
        blocks_check(&out, round);
    }
    blocks_free(&out);
    blocks_free(&in);
}

static void test(struct neighborhood *around) {
    static const int lengths[] = {0, 1, 500, 18000};
    for (enum call which = 0; which < CALLS; which++)
        for (int i = 0; i < COUNT_OF(lengths); i++)
            try(around, which, lengths[i]);
    MPI_Comm_free(&around->comm);
}

static void test_grid(const char *name, int periodic) {
    struct neighborhood around = {.name = name, .source_count = 4, .destination_count = 4};
    int sizes[2] = {0, 0};
    MPI_Dims_create(world_size, 2, sizes);
    MPI_Cart_create(MPI_COMM_WORLD, 2, sizes, (int[]){periodic, periodic}, 0, &around.comm);
    for (int i = 0; i < 4; i += 2) {
        MPI_Cart_shift(around.comm, i / 2, 1, &around.sources[i], &around.sources[i + 1]);
        around.their_blocks[i] = i + 1;
        around.their_blocks[i + 1] = i;
    }
    test(&around);
}

/* Rank 0 is joined to each of the others. */
static void test_star(void) {
    struct neighborhood around = {.name = "a star"};
    int ends[MOST_RANKS], edges[2 * MOST_RANKS] = {0}, rays = world_size - 1;
    for (int rank = 0; rank < world_size; rank++) {
        ends[rank] = rays + rank;
        edges[rank] = rank < rays ? rank + 1 : 0;
    }
    MPI_Graph_create(MPI_COMM_WORLD, world_size, ends, edges, 0, &around.comm);
    around.source_count = around.destination_count = world_rank ? 1 : rays;
    for (int i = 0; i < around.source_count; i++) {
        around.sources[i] = world_rank ? 0 : i + 1;
        around.their_blocks[i] = world_rank ? world_rank - 1 : 0;
    }
    test(&around);
}

/* Each rank sends to every higher one, so the first has no source and the last no destination. */
static void test_one_way_graph(void) {
    struct neighborhood around = {.name = "a one-way graph", .source_count = world_rank};
    int destinations[MOST_RANKS] = {0}, weights[MOST_RANKS] = {0};
    for (int rank = world_rank + 1; rank < world_size; rank++)
        destinations[around.destination_count++] = rank;
    for (int i = 0; i < world_rank; i++) {
        around.sources[i] = world_rank - 1 - i;
        around.their_blocks[i] = i;
    }
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, around.source_count, around.sources, weights,
                                   around.destination_count, destinations, weights, MPI_INFO_NULL,
                                   0, &around.comm);
    test(&around);
}

int main(void) {
    check_start();
    test_grid("an open grid", 0);
    test_grid("a torus", 1);
    test_star();
    test_one_way_graph();
    return check_finish();
}
