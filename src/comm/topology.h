/* topology.h - process topologies, with comm.h's conventions. Every number and array is checked
 * here, ranks too; an array may be NULL where it has no entries. Ranks are never reordered.
 * A result that names a rank may be RANK_NULL (cart_shift) or UNDEFINED (the _map calls). */
#pragma once

#include "coll/coll.h"
#include "comm/comm.h"

enum topology_kind { TOPOLOGY_NONE, TOPOLOGY_CART, TOPOLOGY_GRAPH, TOPOLOGY_DIST_GRAPH };

/* TOPOLOGY_NONE is MPI_UNDEFINED. */
enum error topology_test(struct comm *comm, enum topology_kind *kind);

/* For the neighbourhood collectives. The result lives as long as the communicator. */
enum error topology_neighbors(struct comm *comm, const struct coll_neighbors **neighbors);

/* MPI_Dims_create: of all ways to fill in the zeros, one whose largest and smallest are closest. */
enum error dims_create(int nodes, int dimensions, int *sizes);

enum error cart_create(struct comm *comm, int dimensions, const int *sizes, const int *periodic,
                       bool reorder, struct comm **result);
enum error cart_sub(struct comm *comm, const int *remain, struct comm **result);
enum error cart_map(struct comm *comm, int dimensions, const int *sizes, const int *periodic,
                    int *rank);
enum error cart_dim_get(struct comm *comm, int *dimensions);
enum error cart_get(struct comm *comm, int capacity, int *sizes, int *periodic, int *coordinates);
enum error cart_rank(struct comm *comm, const int *coordinates, int *rank);
enum error cart_coords(struct comm *comm, int rank, int capacity, int *coordinates);
enum error cart_shift(struct comm *comm, int direction, int displacement, int *source,
                      int *destination);

enum error graph_create(struct comm *comm, int nodes, const int *index, const int *edges,
                        bool reorder, struct comm **result);
enum error graph_map(struct comm *comm, int nodes, const int *index, const int *edges, int *rank);
enum error graph_dims_get(struct comm *comm, int *nodes, int *edges);
enum error graph_get(struct comm *comm, int index_capacity, int edge_capacity, int *index,
                     int *edges);
enum error graph_neighbors_count(struct comm *comm, int rank, int *count);
enum error graph_neighbors(struct comm *comm, int rank, int capacity, int *neighbors);

/* The address that stands for MPI_UNWEIGHTED. MPI_WEIGHTS_EMPTY is NULL. */
#define DIST_GRAPH_UNWEIGHTED ((int *)10)

enum error dist_graph_create_adjacent(struct comm *comm, int source_count, const int *sources,
                                      const int *source_weights, int destination_count,
                                      const int *destinations, const int *destination_weights,
                                      struct info *hints, bool reorder, struct comm **result);
enum error dist_graph_create(struct comm *comm, int count, const int *sources, const int *degrees,
                             const int *destinations, const int *weights, struct info *hints,
                             bool reorder, struct comm **result);
enum error dist_graph_neighbors_count(struct comm *comm, int *source_count, int *destination_count,
                                      bool *weighted);
enum error dist_graph_neighbors(struct comm *comm, int source_capacity, int *sources,
                                int *source_weights, int destination_capacity, int *destinations,
                                int *destination_weights);
