#include "api/processes.h"

#include "base/memory.h"
#include "comm/spawn.h"

static enum error take_commands(struct spawn_arguments given, struct spawn_command **commands) {
    if (given.count < 1)
        return error_set(ERROR_ARG, "pass one command or more at the root", "count is %d",
                         given.count);
    if (check_pointer("array_of_commands", given.commands) ||
        check_pointer("array_of_maxprocs", given.sizes))
        return ERROR_ARG;
    enum error error = ERROR_NONE;
    *commands = memory_zeroed((size_t)given.count, sizeof **commands);
    for (int i = 0; i < given.count && !error; i++) {
        struct spawn_command *command = &(*commands)[i];
        command->program = given.commands[i];
        command->arguments = given.argument_lists ? given.argument_lists[i] : NULL;
        command->size = given.sizes[i];
        error = given.hints ? take_hints("info", given.hints[i], &command->hints) : ERROR_NONE;
    }
    return error;
}

enum error spawn_processes(struct spawn_arguments arguments, int root, struct comm *comm,
                           struct comm **result, int *error_codes) {
    struct spawn_command *commands = NULL;
    int total;
    enum error error =
        comm->context->rank == root ? take_commands(arguments, &commands) : ERROR_NONE;
    error = spawn_commands(commands, arguments.count, error, root, comm, result, &total);
    for (int i = 0; error_codes && i < total; i++)
        error_codes[i] = error ? MPI_ERR_SPAWN : MPI_SUCCESS;
    free(commands);
    return error;
}
