/* foreign.h - recognises a process that a launcher other than mpiexec started. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* Whether a PMI or PMIx server is on offer. mpiexec hides those of launchers above it, so one that
 * shows is nearer to this process than any mpiexec. */
bool foreign_server_is_offered(void);

/* Fails when the process may be one of several tasks, and so must not run as a job of one. */
enum error foreign_refuse(void);
