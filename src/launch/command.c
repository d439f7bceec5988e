#include "launch/command.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "launch/environment.h"
#include "launch/spawn.h"
#include "launch/substitute.h"

enum { CANNOT_RUN = 126, NOT_FOUND = 127 };

/* A NULL folder is the agent's own. */
static char *join(const char *folder, const char *path) {
    if (*path == '/' || (!folder && strchr(path, '/')))
        return memory_copy_text(path);
    return memory_format("%s/%s", folder ? folder : ".", path + (strncmp(path, "./", 2) ? 0 : 2));
}

/* 0, or an errno. */
static int usability(const char *path, bool as_folder) {
    struct stat file;
    if (stat(path, &file))
        return errno;
    if (S_ISDIR(file.st_mode) != as_folder)
        return as_folder ? ENOTDIR : EISDIR;
    return access(path, X_OK) ? errno : 0;
}

struct search {
    char *found;
    int failure; /* the most telling errno */
};

static void try_in(struct search *search, const char *folder, const char *name) {
    if (search->found)
        return;
    char *path = join(folder, name);
    int failure = usability(path, false);
    if (!failure) {
        search->found = path;
        return;
    }
    if (failure == EISDIR || (failure == EACCES && access(path, F_OK) == 0))
        search->failure = failure;
    free(path);
}

static void try_on_path(struct search *search, const struct command *command, const char *name) {
    const char *list = environment_find(&command->environment, "PATH");
    char *copy = memory_copy_text(list ? list : "/usr/local/bin:/usr/bin:/bin");
    for (char *rest = copy, *entry; !search->found && (entry = strsep(&rest, ":"));) {
        char *folder = join(command->folder, *entry ? entry : ".");
        try_in(search, folder, name);
        free(folder);
    }
    free(copy);
}

int command_find(const char *job_folder, const char *name, bool is_remote,
                 struct command *command) {
    struct search search = {NULL, ENOENT};
    if (!*name) {
        error_set(ERROR_SPAWN, "if it comes from a variable, set that",
                  "the program's name is empty");
        return NOT_FOUND;
    }
    bool is_path = strchr(name, '/');
    if (!is_path)
        try_on_path(&search, command, name);
    try_in(&search, command->folder, name);
    if (command->folder)
        try_in(&search, job_folder, name);
    command->path = search.found;
    if (search.found)
        return 0;
    if (search.failure != ENOENT) {
        error_set(ERROR_SPAWN, search.failure == EACCES ? "allow it with `chmod +x`" : NULL,
                  "%s cannot be run: %s", name, strerror(search.failure));
        return CANNOT_RUN;
    }
    char *path = join(command->folder ? command->folder : job_folder, name);
    error_set(ERROR_SPAWN,
              is_remote
                  ? "copy it to the same path there, or run from a folder that all hosts share"
                  : "correct the name, or build the program first",
              is_path ? "%s does not exist on that host"
                      : "%s was not found on PATH or in the working folder",
              is_path ? path : name);
    free(path);
    return NOT_FOUND;
}

static int find_folder(const struct description *job, const struct program *program, bool is_remote,
                       struct command *command) {
    if (!*program->folder && !is_remote)
        return 0;
    command->folder =
        *program->folder ? join(job->folder, program->folder) : memory_copy_text(job->folder);
    if (is_remote && *command->folder != '/') {
        error_set(ERROR_SPAWN, "change to a folder that exists, or give -wdir a full path",
                  "the working folder of mpiexec has been removed");
        return 1;
    }
    environment_assign(&command->environment, memory_format("PWD=%s", command->folder));
    int failure = usability(command->folder, true);
    if (failure)
        error_set(ERROR_SPAWN, "create it there, or choose another with -wdir",
                  "the working folder %s cannot be entered on that host: %s", command->folder,
                  strerror(failure));
    return failure != 0;
}

int command_prepare(const struct description *job, const struct program *program, bool is_remote,
                    struct command *command) {
    *command = (struct command){.environment = environment_of_program(job, program, is_remote)};
    int status = find_folder(job, program, is_remote, command);
    if (!status)
        status = command_find(job->folder, program->arguments.items[0], is_remote, command);
    if (status)
        return status;
    char **variables = command->environment.items ? command->environment.items : (char *[]){NULL};
    if (substitute_prepare(command->path, job->keep_mpi, &variables))
        return 1;
    struct words amended = {0};
    words_add_all(&amended, variables);
    free(command->environment.items);
    command->environment = amended;
    return 0;
}

int command_explain(const struct command *command, int number) {
    if (number == ENOENT) {
        error_set(ERROR_SPAWN, "check its first line, which must not end in a carriage return",
                  "the interpreter that %s names does not exist", command->path);
        return NOT_FOUND;
    }
    if (number == ENOEXEC) {
        error_set(ERROR_SPAWN, "build it again, for that host",
                  "%s is built for another kind of processor, or damaged", command->path);
        return CANNOT_RUN;
    }
    const char *fix = spawn_limit_fix(number);
    error_set(ERROR_SPAWN, fix, "%s", strerror(number));
    return fix ? 1 : CANNOT_RUN;
}
