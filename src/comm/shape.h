/* shape.h - how a topology is stored, for the files that make and read one. A topology never
 * changes once its communicator is made, and duplicates of the communicator share it. */
#pragma once

#include "comm/topology.h"

struct topology {
    int64_t references;
    enum topology_kind kind;
    struct coll_neighbors neighbors;
    union {
        struct {
            int dimensions;
            int *sizes, *periodic;
        } cart;
        struct {
            int nodes;
            int *index, *edges;
        } graph;
        struct {
            bool weighted;
            int *source_weights, *destination_weights;
        } dist_graph;
    };
    int *spare; /* the part of numbers that shape_array has not given out */
    int numbers[];
};

/* Gives a new communicator a topology with room for arrays of so many numbers in all. */
struct topology *shape_attach(struct comm *comm, enum topology_kind kind, size_t numbers);

/* Takes an array out of that room, and fills it with values unless they are NULL. */
int *shape_array(struct topology *topology, const int *values, int count);

/* Both accept NULL. */
struct topology *shape_hold(struct topology *topology);
void shape_release(struct topology *topology);

/* Fails with ERROR_TOPOLOGY unless the communicator has a topology of this kind. */
enum error shape_require(const struct comm *comm, enum topology_kind kind);

/* Fails with ERROR_ARG when the user's array has a negative length, or entries but no address. */
enum error shape_check_array(const char *name, const int *array, int64_t length);

/* Checks the user's array for an answer, and copies as many of count values as fit. */
enum error shape_answer(const char *name, int *array, int capacity, const int *values, int count);

/* Fails with ERROR_RANK unless all count ranks lie below size. */
enum error shape_check_ranks(const char *name, const int *ranks, int count, int size);

/* Fails with ERROR_RANK unless rank is one of the communicator's. */
enum error shape_check_rank(const struct comm *comm, int rank);

/* What MPI_Cart_map and MPI_Graph_map answer for a topology of so many nodes. */
static inline int shape_map(const struct comm *comm, int nodes) {
    return comm->context->rank < nodes ? comm->context->rank : UNDEFINED;
}

/* A child of comm made of its first ranks, with no topology yet; NULL on the other ranks. */
struct comm *shape_derive(struct comm *comm, int nodes);
