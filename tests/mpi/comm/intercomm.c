/* Intercommunicators between any two groups: both constructors, merge, dup, split and create.
 * Ranks: 2 3 8 */
#include <limits.h>

#include "members.h"

struct sides {
    struct members local, remote;
    int high; /* whether the local side is the second */
};

static void expect_intercomm(MPI_Comm comm, struct members local, struct members remote) {
    CHECK_EQUAL(comm == MPI_COMM_NULL, members_rank(local) == MPI_UNDEFINED || remote.size == 0);
    if (comm == MPI_COMM_NULL)
        return;
    expect_local_group(comm, local, 1);
    int size = -1;
    MPI_Comm_remote_size(comm, &size);
    CHECK_EQUAL(size, remote.size);
    MPI_Group group;
    MPI_Comm_remote_group(comm, &group);
    expect_group(group, remote);
    expect_peers(comm, remote);
    MPI_Comm_free(&comm);
}

/* The last of each side leads. The other ranks pass nonsense where it must not matter. */
static MPI_Comm connect_by_leaders(struct sides sides, int tag) {
    MPI_Comm local;
    MPI_Comm_split(MPI_COMM_WORLD, sides.high, members_rank(sides.local), &local);
    int leader = sides.local.size - 1;
    int leads = members_rank(sides.local) == leader;
    MPI_Comm comm;
    MPI_Intercomm_create(local, leader, leads ? MPI_COMM_WORLD : MPI_COMM_NULL,
                         leads ? sides.remote.at[sides.remote.size - 1] : -99, tag, &comm);
    expect_comparison(comm, local, MPI_UNEQUAL);
    MPI_Comm_free(&local);
    return comm;
}

static MPI_Comm connect_by_groups(struct sides sides) {
    MPI_Group local = members_group(sides.local);
    MPI_Group remote = members_group(sides.remote);
    int leads = members_rank(sides.local) == 0;
    MPI_Comm comm;
    MPI_Intercomm_create_from_groups(local, 0, leads ? remote : MPI_GROUP_NULL, leads ? 0 : -99,
                                     "sides", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&local);
    MPI_Group_free(&remote);
    return comm;
}

static struct members joined(struct members first, struct members second) {
    for (int i = 0; i < second.size; i++)
        first.at[first.size++] = second.at[i];
    return first;
}

static void merge(MPI_Comm comm, struct sides sides) {
    struct members local_first = joined(sides.local, sides.remote);
    struct members remote_first = joined(sides.remote, sides.local);
    MPI_Comm merged;
    MPI_Intercomm_merge(comm, sides.high ? 42 : 0, &merged);
    expect_comm(merged, sides.high ? remote_first : local_first);
    MPI_Intercomm_merge(comm, 1 + sides.high, &merged); /* a tie: either order is right */
    int rank = -1;
    MPI_Comm_rank(merged, &rank);
    expect_comm(merged, rank == members_rank(local_first) ? local_first : remote_first);
}

static struct members same_parity_backwards(struct members members) {
    struct members result = {0};
    for (int i = members.size - 1; i >= 0; i--)
        if (members.at[i] % 2 == world_rank % 2)
            result.at[result.size++] = members.at[i];
    return result;
}

static void derive(MPI_Comm comm, struct sides sides) {
    MPI_Comm child;
    MPI_Comm_dup(comm, &child);
    expect_comparison(comm, child, MPI_CONGRUENT);
    expect_intercomm(child, sides.local, sides.remote);
    MPI_Comm_split(comm, world_rank % 2, -members_rank(sides.local), &child);
    expect_intercomm(child, same_parity_backwards(sides.local),
                     same_parity_backwards(sides.remote));
    struct members followers = members_part(sides.local, 1, sides.local.size);
    MPI_Group group = members_group(followers);
    MPI_Comm_create(comm, group, &child);
    MPI_Group_free(&group);
    expect_intercomm(child, followers, members_part(sides.remote, 1, sides.remote.size));
}

static void one_division(unsigned seed) {
    check_case("seed %u", seed);
    struct members all = seed % 2 ? members_shuffled(seed) : members_from(0, 1);
    CHECK(world_size >= 2);
    int cut = 1 + (int)seed / 2 % (world_size - 1);
    struct members low = members_part(all, 0, cut);
    struct members high = members_part(all, cut, world_size);
    struct sides sides = members_rank(low) != MPI_UNDEFINED ? (struct sides){low, high, 0}
                                                            : (struct sides){high, low, 1};
    MPI_Comm first = connect_by_leaders(sides, seed % 3 ? 0 : INT_MAX);
    MPI_Comm second = connect_by_groups(sides);
    expect_comparison(first, second, MPI_CONGRUENT);
    merge(first, sides);
    derive(second, sides);
    expect_intercomm(first, sides.local, sides.remote);
    expect_intercomm(second, sides.local, sides.remote);
}

/* What only a leader can see fails on its whole side. */
static void mistakes(void) {
    return_errors();
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Comm comm;
    CHECK_ERROR(MPI_Intercomm_create(world, world_size, world, 0, 0, &comm), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Intercomm_create(world, 0, world, world_size, 0, &comm), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Intercomm_create(world, 0, world, 1, 0, &comm), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Intercomm_create(world, 0, MPI_COMM_NULL, 1, 0, &comm), MPI_ERR_COMM);
    CHECK_ERROR(MPI_Intercomm_merge(world, 0, &comm), MPI_ERR_COMM);
    if (world_rank >= 2)
        return;
    MPI_Intercomm_create(MPI_COMM_SELF, 0, world, 1 - world_rank, 0, &comm);
    MPI_Comm other;
    CHECK_ERROR(MPI_Cart_create(comm, 1, (int[]){1}, (int[]){0}, 0, &other), MPI_ERR_COMM);
    CHECK_ERROR(MPI_Comm_create_group(comm, MPI_GROUP_EMPTY, 0, &other), MPI_ERR_COMM);
    MPI_Comm_free(&comm);
}

int main(void) {
    check_start();
    /* The leaders' own messages must get past this. */
    int value = 0;
    MPI_Request wildcard;
    MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &wildcard);
    for (unsigned seed = 0; seed < 16; seed++)
        one_division(seed);
    MPI_Send(&world_size, 1, MPI_INT, world_rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&wildcard, MPI_STATUS_IGNORE);
    CHECK_EQUAL(value, world_size);
    mistakes();
    return check_finish();
}
