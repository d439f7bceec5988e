/* Kernels that put the launcher to work. */
#include <errno.h>
#include <mpi.h>
#include <unistd.h>

#include "kernels.h"

static void meet_and_part(MPI_Comm other) {
    MPI_Barrier(other);
    MPI_Comm_disconnect(&other);
}

/* Spawns `size` processes, meets them in a barrier and disconnects. */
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

/* The driver stops the clock once it has all the lines, and counts them. */
static void prepare_output(struct trial *trial) {
    trial->warm_up = 0;
    trial_reserve(trial, trial->size, 0);
    for (size_t i = 1; i <= trial->size; i++)
        trial->out[i - 1] = i % LINE == 0 || i == trial->size ? '\n' : '.';
}

static void output(const struct trial *trial, long step) {
    (void)step;
    if (write(STDOUT_FILENO, trial->out, trial->size) != (ssize_t)trial->size)
        fail("cannot write to standard output");
}

const struct kernel process_kernels[] = {
    {"spawn", NULL, spawn, NULL},
    {"output", prepare_output, output, NULL},
    {0},
};
