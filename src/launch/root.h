/* root.h - the role of mpiexec's own agent. It starts the ranks once every host is ready, shows
 * their output, keeps the first cause of a failure, ends the job, and gives the exit status. */
#pragma once

#include "launch/description.h"

/* own_host is -1 when this host has no rank; timeout is in seconds, or 0. */
_Noreturn void root_run(const struct description *job, int own_host, int timeout);
