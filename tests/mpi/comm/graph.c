/* Graphs and distributed graphs, with loops, parallel edges, weights and ranks that have no edge.
 * Ranks: 1 2 6 */
#include "members.h"

enum { EDGES = 14 };

/* The same on every rank. An edge's weight is its position. */
static int edge_sources[EDGES], edge_destinations[EDGES], edge_count;

/* Rank 0 is linked to every other node. */
static void star(int nodes) {
    check_case("a star of %d", nodes);
    int index[MAX_RANKS] = {0};
    int edges[2 * MAX_RANKS] = {0};
    for (int node = 0; node < nodes; node++) {
        index[node] = nodes - 1 + node;
        edges[node] = (node + 1) % nodes;
    }
    int number = -1;
    MPI_Graph_map(MPI_COMM_WORLD, nodes, index, edges, &number);
    CHECK_EQUAL(number, world_rank < nodes ? world_rank : MPI_UNDEFINED);
    MPI_Comm graph;
    MPI_Graph_create(MPI_COMM_WORLD, nodes, index, edges, 0, &graph);
    if (graph != MPI_COMM_NULL) {
        MPI_Topo_test(graph, &number);
        CHECK_EQUAL(number, MPI_GRAPH);
        int count = -1;
        MPI_Graphdims_get(graph, &number, &count);
        CHECK(number == nodes && count == 2 * (nodes - 1));
        int found_index[MAX_RANKS] = {0};
        int found[2 * MAX_RANKS] = {0};
        MPI_Graph_get(graph, MAX_RANKS, 2 * MAX_RANKS, found_index, found);
        CHECK(!memcmp(found_index, index, sizeof index) && !memcmp(found, edges, sizeof edges));
        MPI_Graph_neighbors_count(graph, world_rank, &count);
        CHECK_EQUAL(count, world_rank == 0 ? nodes - 1 : 1);
        int heard[MAX_RANKS];
        MPI_Graph_neighbors(graph, world_rank, count, found);
        MPI_Neighbor_allgather(&world_rank, 1, MPI_INT, heard, 1, MPI_INT, graph);
        for (int i = 0; i < count; i++)
            CHECK(found[i] == (world_rank == 0 ? i + 1 : 0) && heard[i] == found[i]);
    }
    expect_comm(graph, members_part(members_from(0, 1), 0, nodes));
}

struct side {
    int count, ranks[EDGES], weights[EDGES];
};

static struct side own_side(const int *near, const int *far) {
    struct side side = {0};
    for (int edge = 0; edge < edge_count; edge++) {
        if (near[edge] == world_rank) {
            side.ranks[side.count] = far[edge];
            side.weights[side.count++] = edge;
        }
    }
    return side;
}

/* The same edges, in any order. */
static void expect_side(struct side found, struct side expected, int weighted) {
    CHECK_EQUAL(found.count, expected.count);
    for (int i = 0; i < found.count; i++) {
        int match = 0;
        while (match < expected.count &&
               (found.ranks[i] != expected.ranks[match] ||
                (weighted && found.weights[i] != expected.weights[match])))
            match++;
        CHECK(match < expected.count);
        expected.ranks[match] = -1;
    }
}

static void expect_edges(MPI_Comm graph, int weighted) {
    struct side in = {0};
    struct side out = {0};
    int flag = -1;
    MPI_Topo_test(graph, &flag);
    CHECK_EQUAL(flag, MPI_DIST_GRAPH);
    MPI_Dist_graph_neighbors_count(graph, &in.count, &out.count, &flag);
    CHECK_EQUAL(flag, weighted);
    MPI_Dist_graph_neighbors(graph, EDGES, in.ranks, in.weights, EDGES, out.ranks, out.weights);
    expect_side(in, own_side(edge_destinations, edge_sources), weighted);
    expect_side(out, own_side(edge_sources, edge_destinations), weighted);
    int heard[EDGES];
    MPI_Neighbor_alltoall(out.weights, 1, MPI_INT, heard, 1, MPI_INT, graph);
    CHECK(memcmp(heard, in.weights, (size_t)in.count * sizeof(int)) == 0);
    expect_comm(graph, members_from(0, 1));
}

static const int *weights_of(const struct side *side, int weighted) {
    if (!weighted)
        return MPI_UNWEIGHTED;
    return side->count > 0 ? side->weights : MPI_WEIGHTS_EMPTY;
}

static void distributed(unsigned seed, int weighted) {
    check_case("seed %u, weighted %d", seed, weighted);
    edge_count = (int)seed % (EDGES + 1);
    int tellers[EDGES] = {0};
    int ones[EDGES] = {0};
    for (int edge = 0; edge < edge_count; edge++) {
        edge_sources[edge] = rand_r(&seed) % world_size;
        edge_destinations[edge] = rand_r(&seed) % world_size;
        tellers[edge] = rand_r(&seed) % world_size;
        ones[edge] = 1;
    }
    struct side in = own_side(edge_destinations, edge_sources);
    struct side out = own_side(edge_sources, edge_destinations);
    MPI_Comm graph;
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, in.count, in.ranks, weights_of(&in, weighted),
                                   out.count, out.ranks, weights_of(&out, weighted), MPI_INFO_NULL,
                                   0, &graph);
    expect_edges(graph, weighted);
    struct side from = own_side(tellers, edge_sources);
    struct side to = own_side(tellers, edge_destinations);
    MPI_Dist_graph_create(MPI_COMM_WORLD, from.count, from.ranks, ones, to.ranks,
                          weights_of(&to, weighted), MPI_INFO_NULL, 0, &graph);
    expect_edges(graph, weighted);
}

static void mistakes(void) {
    return_errors();
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Info none = MPI_INFO_NULL;
    MPI_Comm graph;
    int zeros[MAX_RANKS] = {0};
    int one = 1;
    int negative = -1;
    CHECK_ERROR(MPI_Graph_create(world, world_size + 1, zeros, zeros, 0, &graph), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Graph_create(world, 1, &negative, zeros, 0, &graph), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Graph_create(world, 1, &one, &one, 0, &graph), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Dist_graph_create(world, 1, zeros, &one, &world_size, &one, none, 0, &graph),
                MPI_ERR_RANK);
    CHECK_ERROR(MPI_Dist_graph_create(world, 1, zeros, &one, zeros, &negative, none, 0, &graph),
                MPI_ERR_ARG);
    CHECK_ERROR(MPI_Dist_graph_create(world, 1, zeros, &negative, zeros, &one, none, 0, &graph),
                MPI_ERR_ARG);
    CHECK_ERROR(MPI_Dist_graph_neighbors_count(world, &one, &one, &one), MPI_ERR_TOPOLOGY);
    CHECK_ERROR(MPI_Neighbor_allgather(&one, 1, MPI_INT, zeros, 1, MPI_INT, world),
                MPI_ERR_TOPOLOGY);
}

/* The others never hear of rank 0's mistake, but later communicators must still be common ones. */
static void one_rank_errs(void) {
    MPI_Comm comm;
    int sum = 0, wrong = world_rank == 0;
    CHECK_ERROR(MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, wrong, &world_size, &wrong, 0, NULL,
                                               MPI_WEIGHTS_EMPTY, MPI_INFO_NULL, 0, &comm),
                wrong ? MPI_ERR_RANK : MPI_SUCCESS);
    if (!wrong)
        MPI_Comm_free(&comm);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Allreduce(&wrong, &sum, 1, MPI_INT, MPI_SUM, comm);
    CHECK_EQUAL(sum, 1);
    MPI_Comm_free(&comm);
}

int main(void) {
    check_start();
    for (int nodes = 0; nodes <= world_size; nodes++)
        star(nodes);
    for (unsigned seed = 0; seed < 30; seed++)
        distributed(seed, (int)seed % 2);
    mistakes();
    one_rank_errs();
    return check_finish();
}
