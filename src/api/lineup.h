/* lineup.h - the requests of one long array in the order in which they completed, so that a loop of
 * MPI_Waitany or MPI_Testany need not search the array for each.
 *
 * It only saves work. The program may change its array at will: an entry counts only if that very
 * request is still in its place, and the caller searches the array whenever there is no answer. */
#pragma once

#include "api/handles.h"

enum { LINEUP_FROM = 32 }; /* requests in an array */

/* Takes out the position of the next request that is done, or returns -1. */
int lineup_next(const MPI_Request *handles, int count, bool waits);

/* After a search that found a request at this position: lines up the others, done or not. */
void lineup_form(const MPI_Request *handles, int count, int position);
