#include "boot/foreign.h"

#include <stdlib.h>

static const char *server_variable(void) {
    static const char *const variables[] = {"PMI_FD", "PMI_PORT", "PMIX_RANK"};
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (getenv(variables[i]))
            return variables[i];
    return NULL;
}

bool foreign_server_is_offered(void) {
    return server_variable() != NULL;
}

enum error foreign_refuse(void) {
    static const char *const sizes[] = {"PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"};
    static const char fix[] = "start the program with Muster's mpiexec";
    bool size_is_known = false;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const char *size = getenv(sizes[i]);
        if (size && strtol(size, NULL, 10) > 1)
            return error_set(ERROR_OTHER, fix,
                             "this process is one of %s that srun or the launcher of another MPI "
                             "started (%s is set), and it cannot reach the others",
                             size, sizes[i]);
        size_is_known |= size != NULL;
    }
    if (size_is_known || !server_variable())
        return ERROR_NONE;
    return error_set(ERROR_OTHER, fix,
                     "the launcher of another MPI started this process (%s is set), and it cannot "
                     "reach the others of its job",
                     server_variable());
}
