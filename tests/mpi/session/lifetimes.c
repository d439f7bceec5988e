/* Sessions come and go before, beside and after the world model, on all ranks or on only some.
 * Ranks: 1 2 4 */
#include "check.h"

static MPI_Comm comm_of(MPI_Session session, const char *pset) {
    MPI_Group group;
    MPI_Comm comm;
    MPI_Group_from_session_pset(session, pset, &group);
    MPI_Comm_create_from_group(group, "lifetimes", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    return comm;
}

static void use(MPI_Session session, const char *pset) {
    MPI_Comm comm = comm_of(session, pset);
    int rank, size, sum = 0, found = 0, *tag_limit = NULL;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    for (int round = 0; round < 8; round++) {
        MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
        CHECK_EQUAL(sum, size * (size - 1) / 2);
    }
    MPI_Comm_get_attr(comm, MPI_TAG_UB, &tag_limit, &found);
    CHECK(found && *tag_limit >= 32767);
    MPI_Comm_free(&comm);
}

static void use_a_session(const char *pset) {
    MPI_Session session;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    use(session, pset);
    MPI_Session_finalize(&session);
    CHECK(session == MPI_SESSION_NULL);
}

int main(void) {
    MPI_Session outer;
    int flag = 1;
    check_case("before the world");
    use_a_session("mpi://WORLD");
    use_a_session("mpi://WORLD");
    MPI_Initialized(&flag);
    CHECK(!flag);

    check_case("beside the world, on one rank");
    check_start();
    if (world_rank == 0)
        use_a_session("mpi://SELF");
    MPI_Barrier(MPI_COMM_WORLD);

    check_case("outliving the world");
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &outer);
    use_a_session("mpi://WORLD");
    check_finish();
    use(outer, "mpi://WORLD");
    MPI_Session_finalize(&outer);

    check_case("after the world, and then while the others exit");
    use_a_session("mpi://WORLD");
    if (world_rank == world_size - 1)
        use_a_session("mpi://SELF");
    return 0;
}
