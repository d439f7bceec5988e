/* debugger.h - the MPIR process table, through which parallel debuggers find a job's ranks. They
 * look at the process that the user started, the front, while the agent learns the process ids. */
#pragma once

#include <stdbool.h>

#include "launch/message.h"

/* At the root, before the front is split off. */
void debugger_prepare(void);

/* In the front, on SIGCHLD: fills in the table, and stops for the debugger the first time. */
void debugger_publish(void);

/* Whether a debugger started mpiexec, and asked for the table. */
bool debugger_is_present(void);

/* If so, keeps the ranks inside MPI_Init until it lets mpiexec go on. */
void debugger_hold_ranks(void);

void debugger_hear_processes(const struct message *news);
