/* Splits order ranks by key and then by old rank, nest, and know the kinds of resource.
 * Hosts: 1
 * Ranks: 1 2 5 9 */
#include <limits.h>

#include "members.h"

/* Splits comm, which holds these members, by colors and keys that follow from the seed. */
static MPI_Comm split_randomly(MPI_Comm comm, struct members *members, unsigned seed) {
    static const int some_colors[] = {0, 0, INT_MAX, INT_MAX, 5, MPI_UNDEFINED};
    static const int some_keys[] = {INT_MIN, -1, 0, 3, INT_MAX};
    int colors[MAX_RANKS] = {0};
    int keys[MAX_RANKS] = {0};
    for (int i = 0; i < members->size; i++) {
        colors[i] = some_colors[rand_r(&seed) % COUNT_OF(some_colors)];
        keys[i] = some_keys[rand_r(&seed) % COUNT_OF(some_keys)];
    }
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    struct members expected = {0};
    for (int key = 0; key < COUNT_OF(some_keys) && colors[rank] != MPI_UNDEFINED; key++)
        for (int i = 0; i < members->size; i++)
            if (colors[i] == colors[rank] && keys[i] == some_keys[key])
                expected.at[expected.size++] = members->at[i];
    *members = expected;
    MPI_Comm result;
    MPI_Comm_split(comm, colors[rank], keys[rank], &result);
    return result;
}

static void nested_splits(unsigned seed) {
    check_case("seed %u", seed);
    struct members outer = members_from(0, 1);
    MPI_Comm parent = split_randomly(MPI_COMM_WORLD, &outer, seed);
    if (parent != MPI_COMM_NULL) {
        struct members inner = outer;
        MPI_Comm child = split_randomly(parent, &inner, seed + 1000);
        expect_comm(child, inner);
    }
    expect_comm(parent, outer);
}

static MPI_Comm split_by_hint(int type, const char *key, const char *value) {
    check_case("%s=%s", key, value);
    MPI_Info hints;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, key, value);
    MPI_Comm result;
    MPI_Comm_split_type(MPI_COMM_WORLD, type, 0, hints, &result);
    MPI_Info_free(&hints);
    return result;
}

static void resources(void) {
    MPI_Comm comm;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, -world_rank, MPI_INFO_NULL, &comm);
    expect_comm(comm, members_from(world_size - 1, -1));
    MPI_Comm_split_type(MPI_COMM_WORLD, world_rank % 2 ? MPI_UNDEFINED : MPI_COMM_TYPE_SHARED, 0,
                        MPI_INFO_NULL, &comm);
    expect_comm(comm, members_from(0, 2));
    expect_comm(split_by_hint(MPI_COMM_TYPE_HW_GUIDED, "mpi_hw_resource_type", "mpi_shared_memory"),
                members_from(0, 1));
    CHECK(split_by_hint(MPI_COMM_TYPE_HW_GUIDED, "mpi_hw_resource_type", "teapot") ==
          MPI_COMM_NULL);
    CHECK(split_by_hint(MPI_COMM_TYPE_HW_GUIDED, "other", "mpi_shared_memory") == MPI_COMM_NULL);
#ifdef MPI_COMM_TYPE_RESOURCE_GUIDED
    expect_comm(split_by_hint(MPI_COMM_TYPE_RESOURCE_GUIDED, "mpi_pset_name", "mpi://SELF"),
                (struct members){1, {world_rank}});
#endif
}

int main(void) {
    check_start();
    for (unsigned seed = 0; seed < 40; seed++)
        nested_splits(seed);
    resources();
    return_errors();
    MPI_Comm comm;
    CHECK_ERROR(MPI_Comm_split(MPI_COMM_WORLD, -7, 0, &comm), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Comm_split_type(MPI_COMM_WORLD, -7, 0, MPI_INFO_NULL, &comm), MPI_ERR_ARG);
    return check_finish();
}
