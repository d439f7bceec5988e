/* The first session may begin after MPI_Finalize. What it sent arrives although the sender exits
 * at once: from the session's buffer, and from requests that were freed.
 * Ranks: 2 3
 * ABIs: standard mpich */
#include "check.h"

enum { LENGTH = 1 << 18 };

static void send_and_forget(MPI_Session session, MPI_Comm comm, int *data) {
    int size = LENGTH * sizeof(int) + MPI_BSEND_OVERHEAD, detached_size = 0;
    void *space = check_allocate((size_t)size, 1), *detached = NULL;
    MPI_Request request;
    for (int i = 0; i < LENGTH; i++)
        data[i] = i;
    CHECK_ERROR(MPI_Bsend(data, LENGTH, MPI_INT, 1, 0, comm), MPI_ERR_BUFFER);
    MPI_Session_attach_buffer(session, space, size);
    CHECK_ERROR(MPI_Bsend(data, LENGTH, MPI_INT, 1, 0, comm), MPI_SUCCESS);
    MPI_Session_iflush_buffer(session, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Session_detach_buffer(session, &detached, &detached_size);
    CHECK(detached == space && detached_size == size);
    free(space);

    MPI_Session_attach_buffer(session, MPI_BUFFER_AUTOMATIC, 0);
    CHECK_ERROR(MPI_Bsend(data, LENGTH, MPI_INT, 1, 1, comm), MPI_SUCCESS);
    MPI_Isend(data, LENGTH, MPI_INT, 1, 2, comm, &request);
    MPI_Request_free(&request);
}

int main(void) {
    MPI_Session session;
    MPI_Group world, pair;
    MPI_Comm parent, comm;
    int *data = check_allocate(LENGTH, sizeof *data);
    check_start();
    check_finish();
    if (world_rank < 2) {
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        MPI_Group_from_session_pset(session, "mpi://WORLD", &world);
        MPI_Group_incl(world, 2, (int[]){0, 1}, &pair);
        MPI_Comm_create_from_group(pair, "pair", MPI_INFO_NULL, MPI_ERRORS_RETURN, &parent);
        MPI_Comm_split(parent, 0, 0, &comm);
        if (world_rank == 0)
            send_and_forget(session, comm, data);
        for (int tag = 0; world_rank == 1 && tag < 3; tag++) {
            data[LENGTH - 1] = 0;
            MPI_Recv(data, LENGTH, MPI_INT, 0, tag, comm, MPI_STATUS_IGNORE);
            CHECK_EQUAL(data[LENGTH - 1], LENGTH - 1);
        }
        MPI_Comm_free(&comm);
        MPI_Comm_free(&parent);
        MPI_Group_free(&pair);
        MPI_Group_free(&world);
        MPI_Session_finalize(&session);
    }
    free(data);
    return 0;
}
