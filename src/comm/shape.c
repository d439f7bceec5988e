#include "comm/shape.h"

#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"

struct topology *shape_attach(struct comm *comm, enum topology_kind kind, size_t numbers) {
    struct topology *topology = memory_zeroed(1, sizeof *topology + numbers * sizeof(int));
    topology->references = 1;
    topology->kind = kind;
    topology->spare = topology->numbers;
    comm->topology = topology;
    return topology;
}

int *shape_array(struct topology *topology, const int *values, int count) {
    int *array = topology->spare;
    topology->spare += count;
    if (values)
        memcpy(array, values, (size_t)count * sizeof *array);
    return array;
}

struct topology *shape_hold(struct topology *topology) {
    if (topology)
        topology->references++;
    return topology;
}

void shape_release(struct topology *topology) {
    if (topology && --topology->references == 0)
        free(topology);
}

static enum topology_kind kind_of(const struct comm *comm) {
    return comm->topology ? comm->topology->kind : TOPOLOGY_NONE;
}

enum error topology_test(struct comm *comm, enum topology_kind *kind) {
    *kind = kind_of(comm);
    return ERROR_NONE;
}

enum error topology_neighbors(struct comm *comm, const struct coll_neighbors **neighbors) {
    if (!comm->topology)
        return error_set(ERROR_TOPOLOGY,
                         "use a communicator from MPI_Cart_create or MPI_Dist_graph_create",
                         "the communicator has no topology, so its ranks have no neighbours");
    *neighbors = &comm->topology->neighbors;
    return ERROR_NONE;
}

enum error shape_require(const struct comm *comm, enum topology_kind kind) {
    static const struct {
        const char *name, *fix;
    } kinds[] = {
        [TOPOLOGY_NONE] = {"no", NULL},
        [TOPOLOGY_CART] = {"a Cartesian", "use the communicator that MPI_Cart_create gave"},
        [TOPOLOGY_GRAPH] = {"a graph", "use the communicator that MPI_Graph_create gave"},
        [TOPOLOGY_DIST_GRAPH] = {"a distributed graph",
                                 "use the communicator that MPI_Dist_graph_create gave"},
    };
    if (kind_of(comm) != kind)
        return error_set(ERROR_TOPOLOGY, kinds[kind].fix,
                         "this call needs %s topology, but the communicator has %s topology",
                         kinds[kind].name, kinds[kind_of(comm)].name);
    return ERROR_NONE;
}

enum error shape_check_array(const char *name, const int *array, int64_t length) {
    if (length < 0 || length > INT32_MAX)
        return error_set(ERROR_ARG, "pass the number of entries in the array",
                         "the length of %s is %lld", name, (long long)length);
    if (length > 0 && !array)
        return error_set(ERROR_ARG, "pass an array of that length",
                         "%s should have %d entries, but is NULL", name, (int)length);
    return ERROR_NONE;
}

enum error shape_answer(const char *name, int *array, int capacity, const int *values, int count) {
    int length = (int)min64(capacity, count);
    enum error error = shape_check_array(name, array, length);
    if (!error && length > 0)
        memcpy(array, values, (size_t)length * sizeof *array);
    return error;
}

enum error shape_check_ranks(const char *name, const int *ranks, int count, int size) {
    enum error error = shape_check_array(name, ranks, count);
    for (int i = 0; i < count && !error; i++)
        if (ranks[i] < 0 || ranks[i] >= size)
            error = error_set(ERROR_RANK, "name only ranks that are part of the graph",
                              "%s[%d] is %d, but the graph has ranks 0 to %d", name, i, ranks[i],
                              size - 1);
    return error;
}

enum error shape_check_rank(const struct comm *comm, int rank) {
    int size = comm->context->group->size;
    if (rank < 0 || rank >= size)
        return error_set(ERROR_RANK, "pass a rank of the communicator",
                         "the rank is %d, but the communicator has ranks 0 to %d", rank, size - 1);
    return ERROR_NONE;
}

struct comm *shape_derive(struct comm *comm, int nodes) {
    struct group *group = comm->context->group;
    if (nodes == group->size)
        return comm_derive(comm, group_hold(group), NULL);
    int first_ranks[1][3] = {{0, nodes - 1, 1}};
    group_range_incl(group, nodes > 0, first_ranks, &group);
    return comm_derive(comm, group, NULL);
}
