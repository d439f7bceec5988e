/* spawn.h - starts a child without copying our memory. The child leads a new process group, has no
 * signal blocked, gets back the user's limit on open files, and is killed if we die. */
#pragma once

#include <sys/types.h>

#include "job/cpus.h"

struct spawn {
    const char *path; /* searched for on our own PATH if it has no slash */
    char *const *arguments, *const *environment;
    const char *folder;      /* NULL for ours */
    int streams[3];          /* its standard streams */
    int inherited;           /* a close-on-exec descriptor that it keeps; 0 for none */
    const struct cpus *cpus; /* NULL for ours */
};

/* Raises our own limit on open files as far as it goes. */
void spawn_raise_file_limit(void);

/* Returns the child's pid once it runs the program, or -1 with errno set. */
pid_t spawn_start(const struct spawn *spawn);

/* As execvpe, but a binary that the kernel cannot run is not handed to the shell as a script. */
void spawn_execute(const char *path, char *const *arguments, char *const *environment);

/* What to do about an errno that stands for one of the user's limits; NULL for any other. */
const char *spawn_limit_fix(int number);
