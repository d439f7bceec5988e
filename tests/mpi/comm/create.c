/* Each way to make a communicator from another or from a group gives a space of its own.
 * Ranks: 1 2 6 */
#include "members.h"

static MPI_Comm copy_of_world(int way, MPI_Group everyone) {
    MPI_Comm comm;
    MPI_Request request = MPI_REQUEST_NULL;
    if (way == 0)
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    else if (way == 1)
        MPI_Comm_dup_with_info(MPI_COMM_WORLD, MPI_INFO_NULL, &comm);
    else if (way == 2)
        MPI_Comm_idup(MPI_COMM_WORLD, &comm, &request);
    else if (way == 3)
        MPI_Comm_idup_with_info(MPI_COMM_WORLD, MPI_INFO_NULL, &comm, &request);
    else if (way == 4)
        MPI_Comm_create(MPI_COMM_WORLD, everyone, &comm);
    else if (way == 5)
        MPI_Comm_create_group(MPI_COMM_WORLD, everyone, 0, &comm);
    else
        MPI_Comm_create_from_group(everyone, "tag", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return comm;
}

/* The messages are alike but for their communicators, and are received in the opposite order. */
static void messages_stay_apart(void) {
    enum { WAYS = 7, COMMS = 3 * WAYS };
    MPI_Group everyone = members_group(members_from(0, 1));
    MPI_Comm comms[COMMS];
    for (int i = 0; i < COMMS; i++) {
        comms[i] = copy_of_world(i % WAYS, everyone);
        MPI_Send(&i, 1, MPI_INT, (world_rank + 1) % world_size, 0, comms[i]);
    }
    MPI_Group_free(&everyone);
    for (int i = COMMS - 1; i >= 0; i--) {
        int number = -1;
        MPI_Recv(&number, 1, MPI_INT, MPI_ANY_SOURCE, 0, comms[i], MPI_STATUS_IGNORE);
        CHECK_EQUAL(number, i);
        MPI_Barrier(MPI_COMM_WORLD);
        expect_comparison(comms[i], MPI_COMM_WORLD, MPI_CONGRUENT);
        expect_comparison(comms[i], comms[i], MPI_IDENT);
        expect_comm(comms[i], members_from(0, 1));
    }
}

/* Ranks take part in different numbers of these, and must still agree afterwards. */
static void subgroups(unsigned seed) {
    check_case("seed %u", seed);
    struct members all = members_shuffled(seed);
    int cut = (int)seed % (world_size + 1);
    struct members chosen = members_part(all, 0, cut);
    int inside = members_rank(chosen) != MPI_UNDEFINED;
    MPI_Group group = members_group(chosen);
    MPI_Comm comm;
    MPI_Comm_create(MPI_COMM_WORLD, group, &comm);
    expect_comm(comm, chosen);
    if (inside || seed % 2) {
        MPI_Comm_create_group(MPI_COMM_WORLD, group, (int)seed % 3, &comm);
        expect_comm(comm, chosen);
    }
    MPI_Comm_create_from_group(inside ? group : MPI_GROUP_EMPTY, "subgroup", MPI_INFO_NULL,
                               MPI_ERRORS_ARE_FATAL, &comm);
    expect_comm(comm, chosen);
    MPI_Group_free(&group);

    struct members own = inside ? chosen : members_part(all, cut, world_size);
    group = members_group(own);
    MPI_Comm_create(MPI_COMM_WORLD, group, &comm);
    MPI_Group_free(&group);
    expect_comm(comm, own);
}

/* Other MPIs run out after 2,048 or 65,536. */
static void very_many(void) {
    enum { COMMS = 70000 };
    MPI_Comm *comms = check_allocate(COMMS, sizeof(MPI_Comm));
    for (int i = 0; i < COMMS; i++)
        MPI_Comm_dup(i ? comms[i / 2] : MPI_COMM_WORLD, &comms[i]);
    for (int i = 0; i < COMMS - 1; i++)
        MPI_Comm_free(&comms[i]);
    expect_comm(comms[COMMS - 1], members_from(0, 1));
    free(comms);
}

static void mistakes(void) {
    return_errors();
    MPI_Comm comm = MPI_COMM_WORLD;
    CHECK_ERROR(MPI_Comm_free(&comm), MPI_ERR_COMM);
    CHECK(comm == MPI_COMM_WORLD);
    int size;
    CHECK_ERROR(MPI_Comm_remote_size(MPI_COMM_WORLD, &size), MPI_ERR_COMM);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm stale = comm;
    MPI_Comm_free(&comm);
    CHECK_ERROR(MPI_Comm_size(stale, &size), MPI_ERR_COMM);
    if (world_size == 1)
        return;
    expect_comparison(MPI_COMM_WORLD, MPI_COMM_SELF, MPI_UNEQUAL);
    MPI_Group other = members_group((struct members){1, {(world_rank + 1) % world_size}});
    CHECK_ERROR(MPI_Comm_create(MPI_COMM_SELF, other, &comm), MPI_ERR_GROUP);
    CHECK_ERROR(MPI_Comm_create_group(MPI_COMM_SELF, other, 0, &comm), MPI_ERR_GROUP);
    CHECK_ERROR(MPI_Comm_create_from_group(other, "", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm),
                MPI_ERR_GROUP);
    MPI_Group_free(&other);
}

/* Rank 0 is no member. What it gets wrong must not put it out of step with the others. */
static void mistake_of_an_outsider(void) {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Group others = members_group(members_from(1, 1));
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Comm_create(MPI_COMM_WORLD, world_rank ? others : MPI_GROUP_NULL, &comm),
                world_rank ? MPI_SUCCESS : MPI_ERR_GROUP);
    if (world_rank) {
        expect_peers(comm, members_from(1, 1));
        MPI_Comm_free(&comm);
    }
    MPI_Group_free(&others);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    expect_peers(comm, members_from(0, 1));
    MPI_Comm_free(&comm);
}

int main(void) {
    check_start();
    messages_stay_apart();
    for (unsigned seed = 0; seed < 30; seed++)
        subgroups(seed);
    very_many();
    mistakes();
    mistake_of_an_outsider();
    return check_finish();
}
