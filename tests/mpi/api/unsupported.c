/* A function that Muster lacks fails with its own name, and writes no result.
 * Ranks: 1 */
#include "check.h"

static void expect_unsupported(int code, const char *function) {
    char text[MPI_MAX_ERROR_STRING];
    CHECK_ERROR(code, MPI_ERR_UNSUPPORTED_OPERATION);
    MPI_Error_string(code, text, &(int){0});
    CHECK(strstr(text, function));
}

int main(void) {
    check_start();
    /* Only this communicator returns errors, so any other handler would end the job. */
    MPI_Comm comm, result = MPI_COMM_SELF;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    expect_unsupported(MPI_Comm_connect("", MPI_INFO_NULL, 0, comm, &result), "MPI_Comm_connect");
    CHECK(result == MPI_COMM_SELF);
    MPI_Comm_free(&comm);
    return check_finish();
}
