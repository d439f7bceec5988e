/* Distributed graph topologies, of which each rank holds only its own edges. */
#include "base/memory.h"
#include "comm/ints.h"
#include "comm/shape.h"

static enum error check_edges(const struct comm *comm, const char *name, int count,
                              const int *ranks, const int *weights) {
    enum error error = shape_check_ranks(name, ranks, count, comm->context->group->size);
    if (error || weights == DIST_GRAPH_UNWEIGHTED)
        return error;
    if (count > 0 && !weights)
        return error_set(ERROR_ARG, "pass a weight for each edge, or MPI_UNWEIGHTED",
                         "%s has %d entries, but no weights go with them", name, count);
    for (int i = 0; i < count; i++)
        if (weights[i] < 0)
            return error_set(ERROR_ARG, "use weights from 0 up", "the weight of %s[%d] is %d", name,
                             i, weights[i]);
    return ERROR_NONE;
}

/* A rank's edges in one direction. */
struct side {
    int count;
    const int *ranks, *weights;
};

static struct comm *make_graph(struct comm *parent, struct side in, struct side out, bool weighted,
                               struct info *hints) {
    struct comm *comm = shape_derive(parent, parent->context->group->size);
    comm_set_info(comm, hints);
    size_t edges = (size_t)in.count + (size_t)out.count;
    struct topology *graph = shape_attach(comm, TOPOLOGY_DIST_GRAPH, weighted ? 2 * edges : edges);
    graph->neighbors.source_count = in.count;
    graph->neighbors.sources = shape_array(graph, in.ranks, in.count);
    graph->neighbors.destination_count = out.count;
    graph->neighbors.destinations = shape_array(graph, out.ranks, out.count);
    graph->dist_graph.weighted = weighted;
    if (weighted) {
        graph->dist_graph.source_weights = shape_array(graph, in.weights, in.count);
        graph->dist_graph.destination_weights = shape_array(graph, out.weights, out.count);
    }
    return comm;
}

enum error dist_graph_create_adjacent(struct comm *comm, int source_count, const int *sources,
                                      const int *source_weights, int destination_count,
                                      const int *destinations, const int *destination_weights,
                                      struct info *hints, bool reorder, struct comm **result) {
    (void)reorder;
    *result = NULL;
    enum error error = comm_require_intra(comm);
    if (!error)
        error = check_edges(comm, "sources", source_count, sources, source_weights);
    if (!error)
        error =
            check_edges(comm, "destinations", destination_count, destinations, destination_weights);
    bool in_weighted = source_weights != DIST_GRAPH_UNWEIGHTED;
    bool out_weighted = destination_weights != DIST_GRAPH_UNWEIGHTED;
    /* What goes with an empty list says nothing against the other. */
    if (!error && in_weighted != out_weighted && source_count > 0 && destination_count > 0)
        error =
            error_set(ERROR_ARG, "pass MPI_UNWEIGHTED for both arrays of weights, or for neither",
                      "only the %s have weights", in_weighted ? "sources" : "destinations");
    if (error)
        return comm_abstain(comm, error);
    bool weighted = source_count > 0        ? in_weighted
                    : destination_count > 0 ? out_weighted
                                            : in_weighted && out_weighted;
    struct side in = {source_count, sources, source_count > 0 ? source_weights : NULL};
    struct side out = {destination_count, destinations,
                       destination_count > 0 ? destination_weights : NULL};
    *result = make_graph(comm, in, out, weighted, hints);
    return ERROR_NONE;
}

/* What a rank is told about an edge that ends or begins at it. */
struct edge_end {
    int other, weight, outgoing;
};

enum { END_INTS = sizeof(struct edge_end) / sizeof(int) };

/* The ends that go to, or come from, each rank. Counts and offsets are in ints. */
struct mail {
    int64_t *counts, *offsets;
    struct edge_end *ends;
    int64_t end_count;
};

static struct mail mail_create(int size) {
    int64_t *numbers = memory_zeroed(2 * (size_t)size, sizeof *numbers);
    return (struct mail){.counts = numbers, .offsets = numbers + size};
}

/* Makes room for what the counts announce. */
static void mail_lay_out(struct mail *mail, int size) {
    int64_t total = 0;
    for (int rank = 0; rank < size; rank++) {
        mail->offsets[rank] = total;
        total += mail->counts[rank];
    }
    mail->end_count = total / END_INTS;
    mail->ends = memory_resize(NULL, (size_t)mail->end_count + 1, sizeof *mail->ends);
}

static void mail_destroy(struct mail *mail) {
    free(mail->counts);
    free(mail->ends);
}

/* Counts an end and, once there is room, stores it. */
static void mail_add(struct mail *mail, int rank, struct edge_end end) {
    if (mail->ends)
        mail->ends[(mail->offsets[rank] + mail->counts[rank]) / END_INTS] = end;
    mail->counts[rank] += END_INTS;
}

/* The edges that one rank passed to MPI_Dist_graph_create. */
struct edge_list {
    int count;
    const int *sources, *degrees, *destinations, *weights;
};

static void mail_add_edges(struct mail *mail, int size, const struct edge_list *list) {
    for (int rank = 0; rank < size; rank++)
        mail->counts[rank] = 0;
    for (int i = 0, edge = 0; i < list->count; i++) {
        for (int last = edge + list->degrees[i]; edge < last; edge++) {
            int weight = list->weights == DIST_GRAPH_UNWEIGHTED ? 1 : list->weights[edge];
            int source = list->sources[i];
            int destination = list->destinations[edge];
            mail_add(mail, source, (struct edge_end){destination, weight, true});
            mail_add(mail, destination, (struct edge_end){source, weight, false});
        }
    }
}

static struct coll_data mail_data(const struct mail *mail) {
    struct coll_data data = ints_at(mail->ends, 0);
    data.counts = mail->counts;
    data.offsets = mail->offsets;
    return data;
}

/* Tells both ends about each edge of the list, and receives this rank's ends. */
static enum error deliver(const struct edge_list *list, struct mail *received,
                          struct context *context) {
    int size = context->group->size;
    struct mail sent = mail_create(size);
    mail_add_edges(&sent, size, list);
    mail_lay_out(&sent, size);
    mail_add_edges(&sent, size, list);
    struct coll_data in = ints_at(sent.counts, sizeof *sent.counts / sizeof(int));
    struct coll_data out = ints_at(received->counts, in.count);
    enum error error = coll_alltoall(&in, &out, context, COLL_BLOCKING);
    if (!error) {
        mail_lay_out(received, size);
        in = mail_data(&sent);
        out = mail_data(received);
        error = coll_alltoall(&in, &out, context, COLL_BLOCKING);
    }
    mail_destroy(&sent);
    return error;
}

/* Picks out the ends of one direction. Both ends of parallel edges list them in the same order.
 * The caller frees the ranks, which also frees the weights. */
static struct side pick_side(const struct mail *mail, bool outgoing) {
    int *ranks = memory_resize(NULL, 2 * (size_t)mail->end_count + 1, sizeof *ranks);
    int *weights = ranks + mail->end_count;
    int count = 0;
    for (int64_t i = 0; i < mail->end_count; i++) {
        if (mail->ends[i].outgoing == outgoing) {
            ranks[count] = mail->ends[i].other;
            weights[count++] = mail->ends[i].weight;
        }
    }
    return (struct side){count, ranks, weights};
}

static enum error check_list(const struct comm *comm, const struct edge_list *list) {
    enum error error = comm_require_intra(comm);
    if (!error)
        error =
            shape_check_ranks("sources", list->sources, list->count, comm->context->group->size);
    if (!error)
        error = shape_check_array("degrees", list->degrees, list->count);
    if (error)
        return error;
    int64_t edges = 0;
    for (int i = 0; i < list->count; i++) {
        if (list->degrees[i] < 0)
            return error_set(ERROR_ARG, "give the number of destinations of each source",
                             "degrees[%d] is %d", i, list->degrees[i]);
        edges += list->degrees[i];
    }
    error = shape_check_array("destinations", list->destinations, edges);
    return error ? error
                 : check_edges(comm, "destinations", (int)edges, list->destinations, list->weights);
}

enum error dist_graph_create(struct comm *comm, int count, const int *sources, const int *degrees,
                             const int *destinations, const int *weights, struct info *hints,
                             bool reorder, struct comm **result) {
    (void)reorder;
    *result = NULL;
    struct edge_list list = {count, sources, degrees, destinations, weights};
    enum error error = check_list(comm, &list);
    if (error)
        return error;
    struct mail received = mail_create(comm->context->group->size);
    error = deliver(&list, &received, comm->context);
    if (!error) {
        struct side in = pick_side(&received, false);
        struct side out = pick_side(&received, true);
        *result = make_graph(comm, in, out, weights != DIST_GRAPH_UNWEIGHTED, hints);
        free((void *)in.ranks);
        free((void *)out.ranks);
    }
    mail_destroy(&received);
    return error;
}

enum error dist_graph_neighbors_count(struct comm *comm, int *source_count, int *destination_count,
                                      bool *weighted) {
    enum error error = shape_require(comm, TOPOLOGY_DIST_GRAPH);
    if (error)
        return error;
    *source_count = comm->topology->neighbors.source_count;
    *destination_count = comm->topology->neighbors.destination_count;
    *weighted = comm->topology->dist_graph.weighted;
    return ERROR_NONE;
}

/* The weights of side are NULL in a graph that has none. */
static enum error answer_side(struct side side, const char *name, int capacity, int *ranks,
                              int *weights) {
    enum error error = shape_answer(name, ranks, capacity, side.ranks, side.count);
    if (error || !side.weights || weights == DIST_GRAPH_UNWEIGHTED)
        return error;
    return shape_answer("the array of weights", weights, capacity, side.weights, side.count);
}

enum error dist_graph_neighbors(struct comm *comm, int source_capacity, int *sources,
                                int *source_weights, int destination_capacity, int *destinations,
                                int *destination_weights) {
    enum error error = shape_require(comm, TOPOLOGY_DIST_GRAPH);
    if (error)
        return error;
    const struct topology *graph = comm->topology;
    struct side in = {graph->neighbors.source_count, graph->neighbors.sources,
                      graph->dist_graph.source_weights};
    struct side out = {graph->neighbors.destination_count, graph->neighbors.destinations,
                       graph->dist_graph.destination_weights};
    error = answer_side(in, "sources", source_capacity, sources, source_weights);
    return error ? error
                 : answer_side(out, "destinations", destination_capacity, destinations,
                               destination_weights);
}
