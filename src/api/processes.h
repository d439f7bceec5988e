/* processes.h - the arguments of MPI_Comm_spawn_multiple, which only its root looks at. */
#pragma once

#include "api/arguments.h"

struct spawn_arguments {
    int count;
    char *const *commands;
    char **const *argument_lists; /* or NULL */
    const int *sizes;
    const MPI_Info *hints;
};

/* error_codes may be NULL. */
enum error spawn_processes(struct spawn_arguments arguments, int root, struct comm *comm,
                           struct comm **result, int *error_codes);
