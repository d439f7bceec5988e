/* An error reaches the handler of the object that it concerns, which runs free to call MPI.
 * Ranks: 1 */
#include "check.h"

static int calls, last_class;
static MPI_Comm last_comm;

static void record(MPI_Comm *comm, int *code, ...) {
    calls++;
    last_comm = *comm;
    MPI_Error_class(*code, &last_class);
}

static void expect_call(MPI_Comm comm, int error_class) {
    CHECK_EQUAL(calls, 1);
    CHECK(last_comm == comm);
    CHECK_EQUAL(last_class, error_class);
    calls = 0;
}

static MPI_Request receive_too_little(MPI_Comm comm) {
    static int space;
    MPI_Request request;
    MPI_Irecv(&space, 1, MPI_INT, 0, 5, comm, &request);
    MPI_Send((int[]){1, 2}, 2, MPI_INT, 0, 5, comm);
    return request;
}

static void errors_of_requests(MPI_Comm comm) {
    MPI_Request request = receive_too_little(comm);
    MPI_Status status = {.MPI_ERROR = 1234};
    CHECK_ERROR(MPI_Wait(&request, &status), MPI_ERR_TRUNCATE);
    expect_call(comm, MPI_ERR_TRUNCATE);
    CHECK(request == MPI_REQUEST_NULL);
    CHECK_EQUAL(status.MPI_TAG, 5);
    CHECK_EQUAL(status.MPI_ERROR, 1234);

    for (int some = 0; some < 2; some++) {
        MPI_Request requests[3];
        MPI_Status statuses[3] = {{.MPI_ERROR = 1234}, {.MPI_ERROR = 1234}, {.MPI_ERROR = 1234}};
        int count = 3, indices[3];
        MPI_Isend(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, comm, &requests[0]);
        requests[1] = receive_too_little(comm);
        MPI_Irecv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, comm, &requests[2]);
        CHECK_ERROR(some ? MPI_Waitsome(3, requests, &count, indices, statuses)
                         : MPI_Waitall(3, requests, statuses),
                    MPI_ERR_IN_STATUS);
        expect_call(comm, MPI_ERR_IN_STATUS);
        CHECK_EQUAL(count, 3);
        for (int i = 0; i < 3; i++) {
            CHECK_ERROR(statuses[i].MPI_ERROR, i == 1 ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
            CHECK(requests[i] == MPI_REQUEST_NULL);
        }
    }

    MPI_Message message;
    MPI_Send((int[]){1, 2}, 2, MPI_INT, 0, 5, comm);
    MPI_Mprobe(0, 5, comm, &message, MPI_STATUS_IGNORE);
    CHECK_ERROR(MPI_Mrecv(&(int){0}, 1, MPI_INT, &message, &status), MPI_ERR_TRUNCATE);
    expect_call(comm, MPI_ERR_TRUNCATE);
    CHECK(message == MPI_MESSAGE_NULL);
}

int main(void) {
    check_start_threads(MPI_THREAD_MULTIPLE);
    MPI_Errhandler handler;
    MPI_Comm comm;
    MPI_Comm_create_errhandler(record, &handler);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, handler);

    CHECK_ERROR(MPI_Send(NULL, 0, MPI_INT, 9, 0, comm), MPI_ERR_RANK);
    expect_call(comm, MPI_ERR_RANK);
    CHECK_EQUAL(MPI_Comm_call_errhandler(comm, MPI_ERR_IO), MPI_SUCCESS);
    expect_call(comm, MPI_ERR_IO);
    errors_of_requests(comm);

    check_case("the request outlives its communicator");
    MPI_Request request = receive_too_little(comm);
    MPI_Comm freed = comm;
    MPI_Comm_free(&comm);
    CHECK_ERROR(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE);
    expect_call(freed, MPI_ERR_TRUNCATE);

    check_case("no object: the world, until MPI_COMM_SELF has a handler of its own");
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Type_size(MPI_DATATYPE_NULL, &(int){0});
    expect_call(MPI_COMM_WORLD, MPI_ERR_TYPE);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    MPI_Errhandler_free(&handler);
    MPI_Barrier(MPI_COMM_NULL);
    expect_call(MPI_COMM_SELF, MPI_ERR_COMM);
    return check_finish();
}
