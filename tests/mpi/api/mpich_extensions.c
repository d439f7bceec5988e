/* The names that programs import from MPICH beside the standard's answer truthfully.
 * Ranks: 1
 * ABIs: mpich */
#include "check.h"

int main(void) {
    check_start();
    int kinds[] = {MPIX_GPU_SUPPORT_CUDA, MPIX_GPU_SUPPORT_ZE, MPIX_GPU_SUPPORT_HIP};
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        int is_supported = 1;
        CHECK_EQUAL(MPIX_GPU_query_support(kinds[i], &is_supported), MPI_SUCCESS);
        CHECK_EQUAL(is_supported, 0);
    }
    CHECK(!MPIX_Query_cuda_support() && !MPIX_Query_ze_support() && !MPIX_Query_hip_support());

    int error_class;
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Add_error_class(&error_class);
    CHECK_EQUAL(MPIX_Delete_error_class(error_class), MPI_SUCCESS);
    CHECK(MPI_Remove_error_class(error_class) != MPI_SUCCESS);
    return check_finish();
}
