/* errand.h - slow or risky work that an agent leaves to a forked child, so that it keeps serving
 * its job. The child sees the agent's memory, but none of its descriptors. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#include "launch/message.h"

enum { ERRAND_SECONDS = 8 }; /* then the child is killed */

/* Passes up news whose body is what work wrote, even if that failed halfway or could not start. */
void errand_run(void (*work)(FILE *output), struct message news);

/* The agent neither finishes before its errands, nor kills them. */
bool errand_is_running(void);
bool errand_has_process(pid_t pid);
