/* Tags reach INT_MAX, and arrive unchanged.
 * Ranks: 2 */
#include <limits.h>

#include "check.h"

int main(void) {
    check_start();
    int *bound = NULL, found = 0;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &bound, &found);
    CHECK(found);
    CHECK_EQUAL(*bound, INT_MAX);

    static const int tags[] = {1048576, 8388608, INT_MAX, 0};
    for (int i = 0; i < COUNT_OF(tags); i++) {
        int value = world_rank == 0 ? i + 1 : 0;
        MPI_Status status;
        if (world_rank == 0) {
            MPI_Send(&value, 1, MPI_INT, 1, tags[i], MPI_COMM_WORLD);
            continue;
        }
        MPI_Recv(&value, 1, MPI_INT, 0, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        CHECK_EQUAL(value, i + 1);
        CHECK_EQUAL(status.MPI_TAG, tags[i]);
    }
    return check_finish();
}
