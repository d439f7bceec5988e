/* The headers of the standard ABI give a partition's count 32 or 64 bits. Callers of either work,
 * whatever one of the first kind leaves in the upper half of the register.
 * Ranks: 1 2 */
#include <stdint.h>

#include "check.h"

enum { PARTS = 2, COUNT = 3 };

typedef int narrow_init(void *, int, int, MPI_Datatype, int, int, MPI_Comm, MPI_Info,
                        MPI_Request *);
typedef int wide_init(void *, int, int64_t, MPI_Datatype, int, int, MPI_Comm, MPI_Info,
                      MPI_Request *);

static void plan(void (*init)(void), int *data, int peer, int64_t count, MPI_Request *request) {
    if (count)
        ((wide_init *)init)(data, PARTS, count, MPI_INT, peer, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                            request);
    else
        ((narrow_init *)init)(data, PARTS, COUNT, MPI_INT, peer, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                              request);
}

/* A count of 0 stands for a caller that passes an int. */
static void exchange(int64_t send_count, int64_t receive_count) {
    int out[PARTS * COUNT] = {1, 2, 3, 4, 5, 6}, in[PARTS * COUNT] = {0};
    int peer = world_size - 1 - world_rank;
    MPI_Request pair[2];
    plan((void (*)(void))MPI_Psend_init, out, peer, send_count, &pair[0]);
    plan((void (*)(void))MPI_Precv_init, in, peer, receive_count, &pair[1]);
    MPI_Startall(2, pair);
    MPI_Pready_range(0, PARTS - 1, pair[0]);
    for (int i = 0; i < 2; i++) {
        MPI_Wait(&pair[i], MPI_STATUS_IGNORE);
        MPI_Request_free(&pair[i]);
    }
    CHECK(memcmp(in, out, sizeof out) == 0);
}

int main(void) {
    check_start();
    int64_t counts[] = {0, COUNT, 0x7ffc00000000 + COUNT, -0x100000000 + COUNT};
    for (int i = 0; i < COUNT_OF(counts); i++)
        for (int j = 0; j < COUNT_OF(counts); j++)
            exchange(counts[i], counts[j]);
    return check_finish();
}
