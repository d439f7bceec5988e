/* A rank that waits a long time sleeps, whatever it waits in, and wakes for its message.
 * Ranks: 2 */
#include <time.h>
#include <unistd.h>

#include "check.h"

enum { PAUSE_MICROSECONDS = 400000 };

static void receive(void) {
    int value = world_rank == 0 ? 7 : 0;
    if (world_rank == 0)
        MPI_Send(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    else
        MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_EQUAL(value, 7);
}

static void send_large(void) {
    static char bytes[1 << 20];
    if (world_rank == 0)
        MPI_Recv(bytes, sizeof bytes, MPI_CHAR, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else
        MPI_Send(bytes, sizeof bytes, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
}

static void barrier(void) {
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(void) {
    check_start();
    void (*const waits[])(void) = {receive, send_large, barrier};
    for (int i = 0; i < COUNT_OF(waits); i++) {
        check_case("wait %d", i);
        clock_t start = clock();
        if (world_rank == 0)
            usleep(PAUSE_MICROSECONDS);
        waits[i]();
        CHECK((double)(clock() - start) / CLOCKS_PER_SEC < PAUSE_MICROSECONDS * 1e-6 / 4);
    }
    return check_finish();
}
