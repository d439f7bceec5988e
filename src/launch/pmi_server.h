/* pmi_server.h - serves PMI-1 and PMI-2 to this host's ranks, in the keeper's place: to programs
 * that keep their own MPI, and to ranks that share a host with those of another agent. */
#pragma once

#include "job/keeper.h"

/* Only the events claimed and aborted occur. */
void pmi_server_open(int local_count, const struct keeper_events *events);

/* Returns the descriptor for the rank to inherit as PMI_FD, or -1 with errno set. The caller closes
 * it. */
int pmi_server_connect(int local, int rank, int program);

/* As keeper_retire. */
struct keeper_history pmi_server_retire(int local);
