/* Group operations keep MPI's orders, use each ABI's special ranks, and refuse bad lists.
 * Ranks: 4 7 */
#include "members.h"

static void set_operations(MPI_Group world) {
    MPI_Group down = members_group(members_from(world_size - 1, -1));
    MPI_Group pair = members_group((struct members){2, {1, 2}});
    MPI_Group result;
    MPI_Group_intersection(down, pair, &result);
    expect_group(result, (struct members){2, {2, 1}});
    MPI_Group_union(down, pair, &result);
    expect_group(result, members_from(world_size - 1, -1));
    MPI_Group_difference(pair, down, &result);
    CHECK(result == MPI_GROUP_EMPTY);
    expect_group(result, (struct members){0});
    MPI_Group_excl(world, 2, (int[]){1, 0}, &result);
    expect_group(result, members_from(2, 1));
    MPI_Group_range_incl(world, 2, (int[][3]){{3, 1, -2}, {0, 0, 1}}, &result);
    expect_group(result, (struct members){3, {3, 1, 0}});
    MPI_Group_range_excl(world, 1, (int[][3]){{0, world_size - 1, 2}}, &result);
    expect_group(result, members_from(1, 2));

    int comparison = -1;
    MPI_Group_compare(world, down, &comparison);
    CHECK_EQUAL(comparison, MPI_SIMILAR);
    MPI_Group_compare(world, pair, &comparison);
    CHECK_EQUAL(comparison, MPI_UNEQUAL);
    MPI_Group_compare(MPI_GROUP_EMPTY, MPI_GROUP_EMPTY, &comparison);
    CHECK_EQUAL(comparison, MPI_IDENT);

    int ranks[3];
    MPI_Group_translate_ranks(world, 3, (int[]){2, MPI_PROC_NULL, 0}, pair, ranks);
    CHECK_EQUAL(ranks[0], 1);
    CHECK_EQUAL(ranks[1], MPI_PROC_NULL);
    CHECK_EQUAL(ranks[2], MPI_UNDEFINED);
    MPI_Group_free(&down);
    MPI_Group_free(&pair);
}

static void bad_lists(MPI_Group world) {
    MPI_Group result;
    int rank;
    return_errors();
    CHECK_ERROR(MPI_Group_incl(world, 2, (int[]){1, 1}, &result), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Group_incl(world, 1, &world_size, &result), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Group_excl(world, 1, (int[]){MPI_PROC_NULL}, &result), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Group_range_incl(world, 1, (int[][3]){{0, 1, 0}}, &result), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Group_range_excl(world, 1, (int[][3]){{0, 99, 1}}, &result), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Group_translate_ranks(world, 1, &world_size, world, &rank), MPI_ERR_RANK);
    for (int negative = -1; negative >= -4; negative--)
        if (negative != MPI_PROC_NULL)
            CHECK_ERROR(MPI_Group_translate_ranks(world, 1, &negative, world, &rank), MPI_ERR_RANK);
}

int main(void) {
    check_start();
    MPI_Group world;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    set_operations(world);
    bad_lists(world);
    expect_group(world, members_from(0, 1));
    return check_finish();
}
