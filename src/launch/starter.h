/* starter.h - gets an agent running on another host, through ssh or another remote shell. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* The argument that makes mpiexec an agent, which talks to its parent on its standard streams. */
#define STARTER_AGENT_OPTION "--agent"

struct starter {
    pid_t pid;
    int channel; /* the agent's standard input and output */
    int errors;  /* what the remote shell complains of; nonblocking */
};

enum error starter_start(const char *host, const char *agent_path, struct starter *starter);

/* Advice for a remote shell that printed complaint, and ended before the agent spoke. */
const char *starter_fix(const char *complaint, int exit_status);
