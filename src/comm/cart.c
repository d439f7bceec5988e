/* Cartesian topologies. Ranks count through a grid with its last dimension varying fastest. */
#include "base/memory.h"
#include "comm/shape.h"

/* How far apart in rank the neighbours along a dimension are. */
static int stride_of(const struct topology *grid, int dimension) {
    int stride = 1;
    for (int later = dimension + 1; later < grid->cart.dimensions; later++)
        stride *= grid->cart.sizes[later];
    return stride;
}

/* A coordinate brought onto the grid, or RANK_NULL when it lies beyond an edge. */
static int wrap(const struct topology *grid, int dimension, int64_t coordinate) {
    int size = grid->cart.sizes[dimension];
    if (coordinate >= 0 && coordinate < size)
        return (int)coordinate;
    return grid->cart.periodic[dimension] ? (int)((coordinate % size + size) % size) : RANK_NULL;
}

static int shifted(const struct topology *grid, int rank, int dimension, int64_t displacement) {
    int stride = stride_of(grid, dimension);
    int from = rank / stride % grid->cart.sizes[dimension];
    int to = wrap(grid, dimension, from + displacement);
    return to == RANK_NULL ? RANK_NULL : rank + (to - from) * stride;
}

/* Gives comm the grid of the dimensions that remain: all of them where remain is NULL. */
static void attach_grid(struct comm *comm, int dimensions, const int *sizes, const int *periodic,
                        const int *remain) {
    struct topology *grid = shape_attach(comm, TOPOLOGY_CART, 4 * (size_t)dimensions);
    grid->cart.sizes = shape_array(grid, NULL, dimensions);
    grid->cart.periodic = shape_array(grid, NULL, dimensions);
    int kept = 0;
    for (int i = 0; i < dimensions; i++) {
        if (remain && !remain[i])
            continue;
        grid->cart.sizes[kept] = sizes[i];
        grid->cart.periodic[kept++] = periodic[i] != 0;
    }
    grid->cart.dimensions = kept;
    int *ranks = shape_array(grid, NULL, 2 * kept);
    for (int i = 0; i < 2 * kept; i++)
        ranks[i] = shifted(grid, comm->context->rank, i / 2, i % 2 ? 1 : -1);
    grid->neighbors = (struct coll_neighbors){.source_count = 2 * kept,
                                              .destination_count = 2 * kept,
                                              .sources = ranks,
                                              .destinations = ranks,
                                              .paired = true};
}

static enum error count_nodes(const struct comm *comm, int dimensions, const int *sizes,
                              int *nodes) {
    int available = comm->context->group->size;
    double product = 1; /* exact for every grid that fits, and it cannot overflow */
    for (int i = 0; i < dimensions; i++) {
        if (sizes[i] <= 0)
            return error_set(ERROR_DIMS, "let MPI_Dims_create fill in the sizes that are 0",
                             "dims[%d] is %d, but a grid's sizes must be positive", i, sizes[i]);
        product *= sizes[i];
    }
    if (product > available)
        return error_set(ERROR_ARG, "start more ranks, or choose the grid with MPI_Dims_create",
                         "the grid needs %.0f ranks, but the communicator has %d", product,
                         available);
    *nodes = (int)product;
    return ERROR_NONE;
}

static enum error check_grid(const struct comm *comm, int dimensions, const int *sizes,
                             const int *periodic, int *nodes) {
    if (dimensions < 0)
        return error_set(ERROR_DIMS, "pass the number of entries in dims",
                         "the number of dimensions is %d", dimensions);
    enum error error = comm_require_intra(comm);
    if (!error)
        error = shape_check_array("dims", sizes, dimensions);
    if (!error)
        error = shape_check_array("periods", periodic, dimensions);
    return error ? error : count_nodes(comm, dimensions, sizes, nodes);
}

enum error cart_create(struct comm *comm, int dimensions, const int *sizes, const int *periodic,
                       bool reorder, struct comm **result) {
    (void)reorder;
    int nodes = 0;
    enum error error = check_grid(comm, dimensions, sizes, periodic, &nodes);
    *result = error ? NULL : shape_derive(comm, nodes);
    if (*result)
        attach_grid(*result, dimensions, sizes, periodic, NULL);
    return error;
}

enum error cart_map(struct comm *comm, int dimensions, const int *sizes, const int *periodic,
                    int *rank) {
    int nodes = 0;
    enum error error = check_grid(comm, dimensions, sizes, periodic, &nodes);
    if (!error)
        *rank = shape_map(comm, nodes);
    return error;
}

/* The processes that share this one's coordinates in every dimension that does not remain. */
static struct group *slice(const struct comm *comm, const int *remain) {
    const struct topology *grid = comm->topology;
    int size = 1;
    int corner = comm->context->rank;
    for (int i = grid->cart.dimensions - 1, stride = 1; i >= 0; stride *= grid->cart.sizes[i--]) {
        if (remain[i]) {
            size *= grid->cart.sizes[i];
            corner -= corner / stride % grid->cart.sizes[i] * stride;
        }
    }
    int *members = memory_resize(NULL, (size_t)size, sizeof *members);
    members[0] = corner;
    int count = 1;
    for (int i = grid->cart.dimensions - 1, stride = 1; i >= 0; stride *= grid->cart.sizes[i--])
        for (int layer = count; remain[i] && count < layer * grid->cart.sizes[i]; count++)
            members[count] = members[count - layer] + stride;
    for (int i = 0; i < count; i++)
        members[i] = group_process(comm->context->group, members[i]);
    struct group *group = group_of_list(members, count);
    free(members);
    return group;
}

/* The grid must be Cartesian, and the user's array have room for an entry per dimension. */
static enum error check_per_dimension(const struct comm *comm, const char *name, const int *array) {
    enum error error = shape_require(comm, TOPOLOGY_CART);
    return error ? error : shape_check_array(name, array, comm->topology->cart.dimensions);
}

enum error cart_sub(struct comm *comm, const int *remain, struct comm **result) {
    *result = NULL;
    enum error error = check_per_dimension(comm, "remain_dims", remain);
    if (error)
        return error;
    const struct topology *grid = comm->topology;
    *result = comm_derive(comm, slice(comm, remain), NULL);
    attach_grid(*result, grid->cart.dimensions, grid->cart.sizes, grid->cart.periodic, remain);
    return ERROR_NONE;
}

enum error cart_dim_get(struct comm *comm, int *dimensions) {
    enum error error = shape_require(comm, TOPOLOGY_CART);
    if (!error)
        *dimensions = comm->topology->cart.dimensions;
    return error;
}

enum error cart_coords(struct comm *comm, int rank, int capacity, int *coordinates) {
    enum error error = check_per_dimension(comm, "coords", coordinates);
    if (!error)
        error = shape_check_rank(comm, rank);
    if (error)
        return error;
    const struct topology *grid = comm->topology;
    if (capacity < grid->cart.dimensions)
        return error_set(ERROR_ARG, "ask MPI_Cartdim_get how long the arrays must be",
                         "maxdims is %d, but the grid has %d dimensions", capacity,
                         grid->cart.dimensions);
    for (int i = grid->cart.dimensions - 1; i >= 0; i--) {
        coordinates[i] = rank % grid->cart.sizes[i];
        rank /= grid->cart.sizes[i];
    }
    return ERROR_NONE;
}

enum error cart_get(struct comm *comm, int capacity, int *sizes, int *periodic, int *coordinates) {
    enum error error = cart_coords(comm, comm->context->rank, capacity, coordinates);
    const struct topology *grid = comm->topology;
    if (!error)
        error = shape_answer("dims", sizes, capacity, grid->cart.sizes, grid->cart.dimensions);
    if (!error)
        error =
            shape_answer("periods", periodic, capacity, grid->cart.periodic, grid->cart.dimensions);
    return error;
}

enum error cart_rank(struct comm *comm, const int *coordinates, int *rank) {
    enum error error = check_per_dimension(comm, "coords", coordinates);
    if (error)
        return error;
    const struct topology *grid = comm->topology;
    int found = 0;
    for (int i = 0; i < grid->cart.dimensions; i++) {
        int coordinate = wrap(grid, i, coordinates[i]);
        if (coordinate == RANK_NULL)
            return error_set(ERROR_ARG,
                             "stay within the grid, or find neighbours with MPI_Cart_shift",
                             "coords[%d] is %d, but that dimension has size %d and is not periodic",
                             i, coordinates[i], grid->cart.sizes[i]);
        found = found * grid->cart.sizes[i] + coordinate;
    }
    *rank = found;
    return ERROR_NONE;
}

enum error cart_shift(struct comm *comm, int direction, int displacement, int *source,
                      int *destination) {
    enum error error = shape_require(comm, TOPOLOGY_CART);
    if (error)
        return error;
    const struct topology *grid = comm->topology;
    if (direction < 0 || direction >= grid->cart.dimensions)
        return error_set(ERROR_DIMS, "number the directions from 0",
                         "the direction is %d, but the grid has %d dimensions", direction,
                         grid->cart.dimensions);
    *source = shifted(grid, comm->context->rank, direction, -(int64_t)displacement);
    *destination = shifted(grid, comm->context->rank, direction, displacement);
    return ERROR_NONE;
}
