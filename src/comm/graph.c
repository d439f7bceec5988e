/* Graph topologies, of which every rank holds the whole. */
#include "comm/shape.h"

/* Where a node's edges begin; for the node after the last, the number of edges. */
static int first_edge(const int *index, int node) {
    return node > 0 ? index[node - 1] : 0;
}

static int degree_of(const int *index, int node) {
    return index[node] - first_edge(index, node);
}

static enum error check_graph(const struct comm *comm, int nodes, const int *index,
                              const int *edges) {
    enum error error = comm_require_intra(comm);
    if (!error)
        error = shape_check_array("index", index, nodes);
    if (error)
        return error;
    if (nodes > comm->context->group->size)
        return error_set(ERROR_ARG, "start more ranks, or make the graph smaller",
                         "the graph needs %d ranks, but the communicator has %d", nodes,
                         comm->context->group->size);
    for (int node = 0; node < nodes; node++)
        if (index[node] < first_edge(index, node))
            return error_set(ERROR_ARG,
                             "make index[i] the number of edges of nodes 0 to i together",
                             "index[%d] is %d, but must be at least %d", node, index[node],
                             first_edge(index, node));
    return shape_check_ranks("edges", edges, first_edge(index, nodes), nodes);
}

static void attach_graph(struct comm *comm, int nodes, const int *index, const int *edges) {
    int edge_count = first_edge(index, nodes);
    struct topology *graph = shape_attach(comm, TOPOLOGY_GRAPH, (size_t)nodes + (size_t)edge_count);
    graph->graph.nodes = nodes;
    graph->graph.index = shape_array(graph, index, nodes);
    graph->graph.edges = shape_array(graph, edges, edge_count);
    int degree = degree_of(index, comm->context->rank);
    const int *own = graph->graph.edges + first_edge(index, comm->context->rank);
    graph->neighbors = (struct coll_neighbors){
        .source_count = degree, .destination_count = degree, .sources = own, .destinations = own};
}

enum error graph_create(struct comm *comm, int nodes, const int *index, const int *edges,
                        bool reorder, struct comm **result) {
    (void)reorder;
    enum error error = check_graph(comm, nodes, index, edges);
    *result = error ? NULL : shape_derive(comm, nodes);
    if (*result)
        attach_graph(*result, nodes, index, edges);
    return error;
}

enum error graph_map(struct comm *comm, int nodes, const int *index, const int *edges, int *rank) {
    enum error error = check_graph(comm, nodes, index, edges);
    if (!error)
        *rank = shape_map(comm, nodes);
    return error;
}

enum error graph_dims_get(struct comm *comm, int *nodes, int *edges) {
    enum error error = shape_require(comm, TOPOLOGY_GRAPH);
    if (error)
        return error;
    *nodes = comm->topology->graph.nodes;
    *edges = first_edge(comm->topology->graph.index, *nodes);
    return ERROR_NONE;
}

enum error graph_get(struct comm *comm, int index_capacity, int edge_capacity, int *index,
                     int *edges) {
    int nodes = 0;
    int edge_count = 0;
    enum error error = graph_dims_get(comm, &nodes, &edge_count);
    if (!error)
        error = shape_answer("index", index, index_capacity, comm->topology->graph.index, nodes);
    if (!error)
        error =
            shape_answer("edges", edges, edge_capacity, comm->topology->graph.edges, edge_count);
    return error;
}

enum error graph_neighbors_count(struct comm *comm, int rank, int *count) {
    enum error error = shape_require(comm, TOPOLOGY_GRAPH);
    if (!error)
        error = shape_check_rank(comm, rank);
    if (!error)
        *count = degree_of(comm->topology->graph.index, rank);
    return error;
}

enum error graph_neighbors(struct comm *comm, int rank, int capacity, int *neighbors) {
    int count = 0;
    enum error error = graph_neighbors_count(comm, rank, &count);
    if (error)
        return error;
    const struct topology *graph = comm->topology;
    return shape_answer("neighbors", neighbors, capacity,
                        graph->graph.edges + first_edge(graph->graph.index, rank), count);
}
