/* spawn.h - starting a job and connecting to it, with comm.h's conventions. The root opens a port
 * and starts an mpiexec (brood.h); the new job connects to that port in its MPI_Init. */
#pragma once

#include "comm/comm.h"

struct spawn_command {
    const char *program;
    char **arguments; /* after the program's name, ending with NULL; or NULL for none */
    int size;
    struct info *hints;
};

/* The commands matter only at the root, where problem is what the caller found wrong with them.
 * Whatever the result, every rank learns in *total how many processes the root asked for. */
enum error spawn_commands(const struct spawn_command *commands, int count, enum error problem,
                          int root, struct comm *comm, struct comm **result, int *total);

/* Sets comm_parent, if this job was spawned. Collective over the world. */
enum error spawn_meet_parent(void);
