/* command.h - one program of the job, made ready to run on this host. */
#pragma once

#include "launch/description.h"

struct command {
    char *path;
    char *folder; /* NULL for the agent's own */
    struct words environment;
};

/* Finds the folder and the file, and builds the environment. Returns 0, or the job's exit status
 * with the cause recorded: as in a shell, 127 for a missing program and 126 for an unusable one. */
int command_prepare(const struct description *job, const struct program *program, bool is_remote,
                    struct command *command);

/* The part of that which sets the path, given the environment. As other launchers do, it looks on
 * PATH, in the command's folder and in the job's. */
int command_find(const char *job_folder, const char *name, bool is_remote, struct command *command);

/* The same for a command whose exec failed with this errno. */
int command_explain(const struct command *command, int number);
