/* arrays.c - the constructors that select part of an array of several dimensions. */
#include <inttypes.h>

#include "type/construct.h"
#include "type/shape.h"

/* Along a dimension of size elements: blocks of one length a period apart, from first on, and then
 * a shorter block of rest. */
struct selection {
    int64_t size, first, blocks, length, period, rest;
};

/* Turns array, which is one element of this dimension, into the selection from all of them. */
static void select_along(struct shape *array, struct selection selection) {
    shape_finish(array);
    const struct datatype *element = &array->draft;
    wide extent = element->extent;
    struct shape whole = {.overflowed = array->overflowed};
    struct shape block = whole;
    shape_add(&block, 0, selection.blocks ? selection.length : 0, extent, element);
    shape_add_shape(&whole, selection.first * extent, selection.blocks, selection.period * extent,
                    &block);
    if (selection.rest)
        shape_add(&whole, (selection.first + selection.blocks * selection.period) * extent,
                  selection.rest, extent, element);
    shape_resize(&whole, 0, selection.size * extent);
    layout_release(element->layout);
    *array = whole;
}

/* The dimension that is this many steps from the one that varies fastest. */
static int dimension_at(int step, int dimensions, int order) {
    return order == ORDER_FORTRAN ? step : dimensions - 1 - step;
}

static enum error check_array(int dimensions, int order) {
    if (dimensions < 1)
        return error_set(ERROR_DIMS, "pass at least one dimension", "ndims is %d", dimensions);
    if (order != ORDER_C && order != ORDER_FORTRAN)
        return error_set(ERROR_ARG, "pass MPI_ORDER_C or MPI_ORDER_FORTRAN",
                         "order is not a storage order");
    return ERROR_NONE;
}

static struct argument ints(enum argument_kind kind, const int *values, int count) {
    return (struct argument){.kind = kind, .count = count, .ints = values};
}

static struct argument sizes_argument(const int64_t *values, int count) {
    return (struct argument){.kind = ARGUMENT_COUNT, .count = count, .values = values};
}

enum error datatype_subarray(int dimensions, const int64_t *sizes, const int64_t *subsizes,
                             const int64_t *starts, int order, struct datatype *old, bool large,
                             struct datatype **result) {
    enum error error = check_array(dimensions, order);
    if (error)
        return error;
    for (int i = 0; i < dimensions; i++)
        if (subsizes[i] < 0 || starts[i] < 0 || (wide)starts[i] + subsizes[i] > sizes[i])
            return error_set(ERROR_ARG, "keep the subarray within the array; starts count from 0",
                             "dimension %d has size %" PRId64 ", subsize %" PRId64
                             " and start %" PRId64,
                             i, sizes[i], subsizes[i], starts[i]);
    struct shape array = {0};
    shape_add(&array, 0, 1, 0, old);
    for (int step = 0; step < dimensions; step++) {
        int i = dimension_at(step, dimensions, order);
        select_along(&array,
                     (struct selection){.size = sizes[i], .first = starts[i], .rest = subsizes[i]});
    }
    struct call call = {COMBINER_SUBARRAY,
                        large,
                        {ints(ARGUMENT_INTEGER, &dimensions, 1), sizes_argument(sizes, dimensions),
                         sizes_argument(subsizes, dimensions), sizes_argument(starts, dimensions),
                         ints(ARGUMENT_ORDER, &order, 1)},
                        1,
                        &old};
    return shape_publish(&array, &call, result);
}

static enum error check_distribution(int i, int64_t size, int distribution, int argument,
                                     int processes) {
    if (size < 0)
        return error_set(ERROR_ARG, "pass sizes of 0 or more", "array_of_gsizes[%d] is %" PRId64, i,
                         size);
    if (processes < 1)
        return error_set(ERROR_ARG, "give each dimension at least one process",
                         "array_of_psizes[%d] is %d", i, processes);
    if (distribution < DISTRIBUTE_BLOCK || distribution > DISTRIBUTE_NONE)
        return error_set(ERROR_ARG,
                         "pass MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC or MPI_DISTRIBUTE_NONE",
                         "array_of_distribs[%d] is not a distribution", i);
    if (distribution == DISTRIBUTE_NONE || argument == DISTRIBUTE_DFLT_DARG)
        return ERROR_NONE;
    if (argument < 1)
        return error_set(ERROR_ARG, "pass a positive block size or MPI_DISTRIBUTE_DFLT_DARG",
                         "array_of_dargs[%d] is %d", i, argument);
    if (distribution == DISTRIBUTE_BLOCK && (int64_t)argument * processes < size)
        return error_set(ERROR_ARG, "pass a larger block size or MPI_DISTRIBUTE_DFLT_DARG",
                         "in dimension %d, %d blocks of %d do not cover %" PRId64 " elements", i,
                         processes, argument, size);
    return ERROR_NONE;
}

static enum error check_grid(int size, int rank, int dimensions, const int *grid) {
    int64_t processes = 1;
    for (int i = 0; i < dimensions && processes <= size; i++)
        processes *= grid[i];
    if (processes != size)
        return error_set(ERROR_ARG, "make the process grid hold exactly size processes",
                         "the product of array_of_psizes is not size, which is %d", size);
    if (rank < 0 || rank >= size)
        return error_set(ERROR_RANK, "pass a rank from 0 to size - 1", "rank is %d and size is %d",
                         rank, size);
    return ERROR_NONE;
}

/* Every distribution is a cyclic one, given the right block length. */
static int64_t block_length(int64_t size, int distribution, int argument, int processes) {
    if (distribution == DISTRIBUTE_NONE)
        return size;
    if (argument != DISTRIBUTE_DFLT_DARG)
        return argument;
    return distribution == DISTRIBUTE_CYCLIC ? 1 : size / processes + (size % processes != 0);
}

static struct selection deal(int64_t size, int64_t length, int processes, int coordinate) {
    struct selection share = {.size = size, .length = length};
    if ((wide)coordinate * length >= size)
        return share;
    share.first = coordinate * length;
    int64_t left = size - share.first;
    if ((wide)processes * length <= left) {
        share.period = processes * length;
        share.blocks = left / share.period;
        left %= share.period;
    }
    if (left >= length)
        share.blocks++;
    else
        share.rest = left;
    return share;
}

/* The process grid is in row-major order, whatever the array's. */
static int coordinate_of(int rank, int dimension, int dimensions, const int *grid) {
    for (int i = dimensions - 1; i > dimension; i--)
        rank /= grid[i];
    return rank % grid[dimension];
}

enum error datatype_darray(int size, int rank, int dimensions, const int64_t *global_sizes,
                           const int *distributions, const int *arguments, const int *grid,
                           int order, struct datatype *old, bool large, struct datatype **result) {
    enum error error = check_array(dimensions, order);
    for (int i = 0; i < dimensions && !error; i++)
        error = check_distribution(i, global_sizes[i], distributions[i], arguments[i], grid[i]);
    if (!error)
        error = check_grid(size, rank, dimensions, grid);
    if (error)
        return error;
    struct shape array = {0};
    shape_add(&array, 0, 1, 0, old);
    for (int step = 0; step < dimensions; step++) {
        int i = dimension_at(step, dimensions, order);
        int64_t length = block_length(global_sizes[i], distributions[i], arguments[i], grid[i]);
        select_along(&array, deal(global_sizes[i], length, grid[i],
                                  coordinate_of(rank, i, dimensions, grid)));
    }
    struct call call = {COMBINER_DARRAY,
                        large,
                        {ints(ARGUMENT_INTEGER, &size, 1), ints(ARGUMENT_INTEGER, &rank, 1),
                         ints(ARGUMENT_INTEGER, &dimensions, 1),
                         sizes_argument(global_sizes, dimensions),
                         ints(ARGUMENT_DISTRIBUTION, distributions, dimensions),
                         ints(ARGUMENT_BLOCK_SIZE, arguments, dimensions),
                         ints(ARGUMENT_INTEGER, grid, dimensions), ints(ARGUMENT_ORDER, &order, 1)},
                        1,
                        &old};
    return shape_publish(&array, &call, result);
}
