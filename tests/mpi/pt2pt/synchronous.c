/* A synchronous send is not done until a receive has matched it, however small it is.
 * Ranks: 1 2 */
#include "message.h"

int main(void) {
    check_start();
    for (int i = 0; i < COUNT_OF(typical_sizes); i++) {
        int size = typical_sizes[i];
        check_case("%d bytes", size);
        struct transfer send = {payload_of(size, i), MPI_REQUEST_NULL, i};
        MPI_Issend(send.payload.bytes, size, MPI_BYTE, partner(), i, MPI_COMM_WORLD, &send.request);
        MPI_Probe(partner(), i, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int trip = 0; trip < 5; trip++) {
            CHECK(!is_done(send.request));
            meet_partner();
        }
        receive_pattern(size, partner(), i);
        finish(send);
    }
    return check_finish();
}
