/* MPI_Intercomm_create joins processes that have not met: a job spawned by rank 0 alone meets all
 * of the world, and then its sibling. Nobody disconnects.
 * Ranks: 1 3 */
#include "spanning.h"

static void meet(MPI_Comm local, MPI_Comm bridge, int remote_leader, int high) {
    MPI_Comm between;
    MPI_Intercomm_create(local, 0, bridge, remote_leader, 7, &between);
    spanning_check(between, high);
    MPI_Comm_free(&between);
}

int main(int count, char **words) {
    MPI_Comm parent, first = MPI_COMM_NULL, second, family;
    unsetenv("CHECK_RANKS");
    check_start();
    MPI_Comm_get_parent(&parent);
    if (parent == MPI_COMM_NULL) {
        if (world_rank == 0)
            MPI_Comm_spawn(words[0], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_SELF, &first,
                           MPI_ERRCODES_IGNORE);
        meet(MPI_COMM_WORLD, first, 0, 0);
        if (world_rank == 0) {
            MPI_Comm_spawn(words[0], (char *[]){"second", NULL}, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF,
                           &second, MPI_ERRCODES_IGNORE);
            MPI_Intercomm_merge(first, 0, &family);
            meet(family, second, 0, 0);
        }
    } else if (count == 1) {
        meet(MPI_COMM_WORLD, parent, 0, 1);
        MPI_Intercomm_merge(parent, 1, &family);
        meet(family, MPI_COMM_NULL, 0, 0);
    } else {
        meet(MPI_COMM_WORLD, parent, 0, 1);
    }
    return check_finish();
}
