/* Starting processes: a step spawns `size` of them, meets them in a barrier and disconnects. */
#include <errno.h>
#include <mpi.h>

#include "kernels.h"

static void meet_and_part(MPI_Comm other) {
    MPI_Barrier(other);
    MPI_Comm_disconnect(&other);
}

static void spawn(const struct trial *trial, long step) {
    MPI_Comm children;
    int size = 0;
    (void)step;
    MPI_Comm_spawn(program_invocation_name, MPI_ARGV_NULL, (int)trial->size, MPI_INFO_NULL, 0,
                   MPI_COMM_WORLD, &children, MPI_ERRCODES_IGNORE);
    MPI_Comm_remote_size(children, &size);
    if (size != (int)trial->size)
        fail("another number of processes was spawned");
    meet_and_part(children);
}

int spawn_serve_parent(void) {
    MPI_Comm parent;
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL)
        meet_and_part(parent);
    return parent != MPI_COMM_NULL;
}

const struct kernel spawn_kernels[] = {{"spawn", NULL, spawn}, {0}};
