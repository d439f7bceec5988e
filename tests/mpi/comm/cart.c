/* Cartesian grids: coordinates, shifts, slices and neighbours, for every pattern of periods.
 * Ranks: 1 2 7 12 */
#include <limits.h>

#include "members.h"

enum { DIMENSIONS = 3 };

static int sizes[DIMENSIONS], periods[DIMENSIONS];

static int coordinate_of(int rank, int dimension) {
    for (int later = DIMENSIONS - 1; later > dimension; later--)
        rank /= sizes[later];
    return rank % sizes[dimension];
}

static int node_count(void) {
    return sizes[0] * sizes[1] * sizes[2];
}

/* The ranks that differ from this one only in the dimensions whose bits are set. */
static struct members slice(int free_dimensions) {
    struct members members = {0};
    for (int rank = 0; rank < node_count(); rank++) {
        int differing = 0;
        for (int i = 0; i < DIMENSIONS; i++)
            differing |= (coordinate_of(rank, i) != coordinate_of(world_rank, i)) << i;
        if (!(differing & ~free_dimensions))
            members.at[members.size++] = rank;
    }
    return members;
}

static int neighbor(int dimension, long long steps) {
    struct members line = slice(1 << dimension);
    CHECK(line.size > 0);
    long long at = members_rank(line) + steps;
    if (!periods[dimension] && (at < 0 || at >= line.size))
        return MPI_PROC_NULL;
    return line.at[(at % line.size + line.size) % line.size];
}

static void coordinates(MPI_Comm grid) {
    int found_sizes[DIMENSIONS];
    int found_periods[DIMENSIONS];
    int own[DIMENSIONS];
    int last[DIMENSIONS];
    MPI_Cart_get(grid, DIMENSIONS, found_sizes, found_periods, own);
    MPI_Cart_coords(grid, node_count() - 1, DIMENSIONS, last);
    for (int i = 0; i < DIMENSIONS; i++) {
        CHECK_EQUAL(found_sizes[i], sizes[i]);
        CHECK_EQUAL(found_periods[i], periods[i] != 0);
        CHECK_EQUAL(own[i], coordinate_of(world_rank, i));
        CHECK_EQUAL(last[i], sizes[i] - 1);
        own[i] -= periods[i] ? 3 * sizes[i] : 0;
    }
    int rank = -1;
    MPI_Cart_rank(grid, own, &rank);
    CHECK_EQUAL(rank, world_rank);
}

static void shifts(MPI_Comm grid) {
    static const int steps[] = {0, 1, -1, 2, -5, INT_MAX, INT_MIN};
    int heard[2 * DIMENSIONS];
    for (int i = 0; i < 2 * DIMENSIONS; i++)
        heard[i] = MPI_PROC_NULL;
    MPI_Neighbor_allgather(&world_rank, 1, MPI_INT, heard, 1, MPI_INT, grid);
    for (int i = 0; i < DIMENSIONS; i++) {
        CHECK_EQUAL(heard[2 * i], neighbor(i, -1));
        CHECK_EQUAL(heard[2 * i + 1], neighbor(i, 1));
        for (int step = 0; step < COUNT_OF(steps); step++) {
            int source;
            int destination;
            MPI_Cart_shift(grid, i, steps[step], &source, &destination);
            CHECK_EQUAL(source, neighbor(i, -(long long)steps[step]));
            CHECK_EQUAL(destination, neighbor(i, steps[step]));
        }
    }
}

static void one_slice(MPI_Comm grid, int kept) {
    MPI_Comm part;
    MPI_Cart_sub(grid, (int[]){kept & 1, kept & 2, kept & 4}, &part);
    int found_sizes[DIMENSIONS];
    int found_periods[DIMENSIONS];
    int own[DIMENSIONS];
    MPI_Cart_get(part, DIMENSIONS, found_sizes, found_periods, own);
    int next = 0;
    for (int i = 0; i < DIMENSIONS; i++) {
        if (!(kept >> i & 1))
            continue;
        CHECK_EQUAL(found_sizes[next], sizes[i]);
        CHECK_EQUAL(found_periods[next], periods[i] != 0);
        CHECK_EQUAL(own[next++], coordinate_of(world_rank, i));
    }
    int dimensions = -1;
    MPI_Cartdim_get(part, &dimensions);
    CHECK_EQUAL(dimensions, next);
    expect_comm(part, slice(kept));
}

static void one_grid(int nodes, int pattern) {
    check_case("%d nodes, periods %d", nodes, pattern);
    for (int i = 0; i < DIMENSIONS; i++) {
        sizes[i] = 0;
        periods[i] = pattern & 1 << i;
    }
    MPI_Dims_create(nodes, DIMENSIONS, sizes);
    int rank = -1;
    MPI_Cart_map(MPI_COMM_WORLD, DIMENSIONS, sizes, periods, &rank);
    CHECK_EQUAL(rank, world_rank < nodes ? world_rank : MPI_UNDEFINED);
    MPI_Comm first;
    MPI_Cart_create(MPI_COMM_WORLD, DIMENSIONS, sizes, periods, 0, &first);
    MPI_Comm grid = MPI_COMM_NULL;
    if (first != MPI_COMM_NULL)
        MPI_Comm_dup(first, &grid);
    expect_comm(first, members_part(members_from(0, 1), 0, nodes));
    if (grid == MPI_COMM_NULL)
        return;
    int kind = -1;
    MPI_Topo_test(grid, &kind);
    CHECK_EQUAL(kind, MPI_CART);
    coordinates(grid);
    shifts(grid);
    one_slice(grid, pattern);
    one_slice(grid, 7 - pattern);
    MPI_Comm_free(&grid);
}

static void mistakes(void) {
    return_errors();
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Comm grid;
    int open[2] = {0};
    int number;
    CHECK_ERROR(MPI_Cart_create(world, 2, (int[]){65536, 65536}, open, 0, &grid), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Cart_create(world, 2, (int[]){1, 0}, open, 0, &grid), MPI_ERR_DIMS);
    CHECK_ERROR(MPI_Dims_create(7, 2, (int[]){2, 0}), MPI_ERR_DIMS);
    CHECK_ERROR(MPI_Cartdim_get(world, &number), MPI_ERR_TOPOLOGY);
    MPI_Cart_create(world, 1, &world_size, open, 0, &grid);
    CHECK_ERROR(MPI_Cart_rank(grid, &world_size, &number), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Cart_coords(grid, world_size, 1, &number), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Cart_coords(grid, 0, 0, &number), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Cart_shift(grid, 1, 1, &number, &number), MPI_ERR_DIMS);
    CHECK_ERROR(MPI_Graphdims_get(grid, &number, &number), MPI_ERR_TOPOLOGY);
    MPI_Comm_free(&grid);
}

int main(void) {
    check_start();
    for (int pattern = 0; pattern < 8; pattern++) {
        one_grid(world_size, pattern);
        one_grid((2 * world_size + 2) / 3, pattern);
    }
    MPI_Comm point;
    MPI_Cart_create(MPI_COMM_WORLD, 0, NULL, NULL, 0, &point);
    expect_comm(point, (struct members){1, {0}});
    int kind = -1;
    MPI_Topo_test(MPI_COMM_WORLD, &kind);
    CHECK_EQUAL(kind, MPI_UNDEFINED);
    mistakes();
    return check_finish();
}
