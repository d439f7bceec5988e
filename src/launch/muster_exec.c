#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "launch/command.h"
#include "launch/muster.h"
#include "launch/spawn.h"
#include "launch/substitute.h"

/* The program takes this process's place, and so keeps whatever its launcher gave it. */
int muster_exec(char **arguments) {
    arguments += *arguments && strcmp(*arguments, "--") == 0;
    if (!*arguments) {
        error_set(ERROR_ARG, "write `muster exec PROGRAM [ARGUMENT...]`", "no program was named");
        return muster_fail(MUSTER_USAGE_STATUS);
    }
    struct command command = {0};
    char **environment = environ;
    words_add_all(&command.environment, environ);
    int status = command_find(".", *arguments, false, &command);
    if (status)
        return muster_fail(status);
    if (substitute_prepare(command.path, false, &environment))
        return muster_fail(1);
    spawn_execute(command.path, arguments, environment);
    return muster_fail(command_explain(&command, errno));
}
