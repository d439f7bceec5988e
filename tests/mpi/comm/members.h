/* members.h - says who should be in a group or communicator, and proves it with messages. */
#pragma once

#include "check.h"

enum { MAX_RANKS = 16 };

/* Ranks of the world, in order. */
struct members {
    int size;
    int at[MAX_RANKS];
};

static inline struct members members_from(int first, int stride) {
    struct members members = {0};
    for (int rank = first; rank >= 0 && rank < world_size; rank += stride)
        members.at[members.size++] = rank;
    return members;
}

/* The same order on every rank for one seed. */
static inline struct members members_shuffled(unsigned seed) {
    struct members members = members_from(0, 1);
    for (int last = members.size - 1; last > 0; last--) {
        int other = rand_r(&seed) % (last + 1);
        int moved = members.at[last];
        members.at[last] = members.at[other];
        members.at[other] = moved;
    }
    return members;
}

static inline struct members members_part(struct members whole, int from, int to) {
    struct members part = {0};
    for (int i = from; i < to; i++)
        part.at[part.size++] = whole.at[i];
    return part;
}

static inline int members_rank(struct members members) {
    for (int rank = 0; rank < members.size; rank++)
        if (members.at[rank] == world_rank)
            return rank;
    return MPI_UNDEFINED;
}

static inline MPI_Group members_group(struct members members) {
    MPI_Group world;
    MPI_Group group;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, members.size, members.at, &group);
    MPI_Group_free(&world);
    return group;
}

/* Frees the group. */
static inline void expect_group(MPI_Group group, struct members members) {
    int size = -1;
    int rank = -1;
    MPI_Group_size(group, &size);
    MPI_Group_rank(group, &rank);
    CHECK_EQUAL(size, members.size);
    CHECK_EQUAL(rank, members_rank(members));
    MPI_Group world;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    for (int i = 0; i < size; i++) {
        MPI_Group_translate_ranks(group, 1, &i, world, &rank);
        CHECK_EQUAL(rank, members.at[i]);
    }
    MPI_Group_free(&world);
    MPI_Group_free(&group);
    CHECK(group == MPI_GROUP_NULL);
}

/* Messages and collectives reach exactly these peers. */
static inline void expect_peers(MPI_Comm comm, struct members peers) {
    MPI_Request sends[MAX_RANKS];
    int gathered[MAX_RANKS];
    for (int i = 0; i < peers.size; i++)
        MPI_Isend(&world_rank, 1, MPI_INT, i, 0, comm, &sends[i]);
    MPI_Allgather(&world_rank, 1, MPI_INT, gathered, 1, MPI_INT, comm);
    for (int i = 0; i < peers.size; i++) {
        int sender = -1;
        MPI_Recv(&sender, 1, MPI_INT, i, MPI_ANY_TAG, comm, MPI_STATUS_IGNORE);
        CHECK_EQUAL(sender, peers.at[i]);
        CHECK_EQUAL(gathered[i], peers.at[i]);
    }
    for (int i = 0; i < peers.size; i++)
        MPI_Wait(&sends[i], MPI_STATUS_IGNORE);
}

static inline void expect_local_group(MPI_Comm comm, struct members members, int inter) {
    int found = -1;
    MPI_Comm_test_inter(comm, &found);
    CHECK_EQUAL(found, inter);
    MPI_Comm_rank(comm, &found);
    CHECK_EQUAL(found, members_rank(members));
    MPI_Group group;
    MPI_Comm_group(comm, &group);
    expect_group(group, members);
}

/* A rank that is no member must have MPI_COMM_NULL. Frees the communicator. */
static inline void expect_comm(MPI_Comm comm, struct members members) {
    CHECK_EQUAL(comm == MPI_COMM_NULL, members_rank(members) == MPI_UNDEFINED);
    if (comm == MPI_COMM_NULL)
        return;
    expect_local_group(comm, members, 0);
    expect_peers(comm, members);
    MPI_Comm_free(&comm);
    CHECK(comm == MPI_COMM_NULL);
}

static inline void expect_comparison(MPI_Comm first, MPI_Comm second, int expected) {
    int result = -1;
    MPI_Comm_compare(first, second, &result);
    CHECK_EQUAL(result, expected);
}

static inline void return_errors(void) {
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
}
