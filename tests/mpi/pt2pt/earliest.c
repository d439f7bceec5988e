/* Of several requests that are done, MPI_Waitany gives the one that was done first.
 * Ranks: 1 */
#include "check.h"

int main(void) {
    enum { COUNT = 4 };
    static const int order[COUNT] = {2, 0, 3, 1};
    MPI_Request requests[COUNT];
    check_start();
    for (int tag = 0; tag < COUNT; tag++)
        MPI_Irecv(NULL, 0, MPI_INT, 0, tag, MPI_COMM_SELF, &requests[tag]);
    for (int i = 0; i < COUNT; i++)
        MPI_Ssend(NULL, 0, MPI_INT, 0, order[i], MPI_COMM_SELF);
    for (int i = 0; i < COUNT; i++) {
        int index = -1;
        MPI_Waitany(COUNT, requests, &index, MPI_STATUS_IGNORE);
        CHECK_EQUAL(index, order[i]);
    }
    return check_finish();
}
