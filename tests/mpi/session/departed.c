/* A sender can finalise its session although the receiver has fetched its long message and left.
 * Ranks: 2 */
#include "absence.h"

enum { LENGTH = 8 << 20 };

int main(void) {
    MPI_Session session;
    MPI_Group world;
    MPI_Comm comm;
    MPI_Request request;
    char *data = check_allocate(LENGTH, 1);
    check_start();
    int fetches = can_fetch();
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &world);
    MPI_Comm_create_from_group(world, "pair", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    check_finish();

    memset(data, world_rank == 0 ? 7 : 0, LENGTH);
    if (world_rank == 0) {
        MPI_Isend(data, LENGTH, MPI_CHAR, 1, 0, comm, &request);
        if (fetches)
            await_flag("left");
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        MPI_Recv(data, LENGTH, MPI_CHAR, 0, 0, comm, MPI_STATUS_IGNORE);
    }
    CHECK(data[0] == 7 && data[LENGTH - 1] == 7);
    MPI_Comm_free(&comm);
    MPI_Group_free(&world);
    MPI_Session_finalize(&session);
    if (world_rank == 1 && fetches)
        raise_flag("left");
    free(data);
    return 0;
}
