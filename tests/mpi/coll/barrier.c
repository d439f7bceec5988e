/* No process leaves a barrier before the last of its peers has entered.
 * Ranks: 1 2 3 8 5 */
#include <time.h>
#include <unistd.h>

#include "collective.h"

static long long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void test(const struct team *team) {
    for (int late = 0; late < world_size; late++)
        for (enum round round = 0; round < ROUNDS; round++) {
            check_case("%s, round %d, rank %d late", team->name, round, late);
            if (world_rank == late)
                usleep(1000);
            long long entered = now(), last_entry = 0;
            COLLECTIVE(round, Barrier, barrier, team->comm);
            long long left = now();
            MPI_Allreduce(&entered, &last_entry, 1, MPI_LONG_LONG, MPI_MAX, team->comm);
            CHECK(left >= last_entry);
        }
}

int main(void) {
    check_start();
    on_every_team(test);
    return check_finish();
}
