/* requests.h - the wait and test family, on the user's own arrays of handles and statuses.
 * A call takes at most time linear in its count, apart from forming a line (see lineup.h). */
#pragma once

#include "api/status.h"

/* A peek is a test that leaves the requests and their handles as they are. */
enum completion { COMPLETION_WAIT, COMPLETION_TEST, COMPLETION_PEEK };

/* *done is false on entry, and done is NULL in a wait. */
enum error complete_one(enum completion how, MPI_Request *handle, bool *done, MPI_Status *status);
enum error complete_any(enum completion how, int count, MPI_Request *handles, int *index,
                        bool *done, MPI_Status *status);

/* These set MPI_ERROR in the statuses when they fail with ERROR_IN_STATUS, and complete_all also
 * when it succeeds, since programs read it then. One failure does not keep the other requests from
 * completing. */
enum error complete_all(enum completion how, int count, MPI_Request *handles, bool *done,
                        MPI_Status *statuses);
enum error complete_some(enum completion how, int count, MPI_Request *handles, int *done_count,
                         int *indices, MPI_Status *statuses);

enum error start_all(int count, const MPI_Request *handles);
enum error free_request(struct request *request);
