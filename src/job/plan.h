/* plan.h - starts the plan of a new job. */
#pragma once

#include "job/segment.h"

/* Gives a zeroed plan a fresh id and secret, and the network that the settings and its number of
 * hosts call for. The caller fills in the ranks. */
enum error plan_start(struct job_plan *plan, int host_count);

/* How long so many tasks of a scheduler wait for each other, in nanoseconds. */
int64_t plan_patience(int size);
