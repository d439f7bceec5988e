/* generalised.h - requests whose work the program does itself. Their callbacks run without the
 * library lock, and what those return is the result of the call that ran them. */
#pragma once

#include "api/status.h"

extern const struct request_class generalised_class;

static inline bool is_generalised(const struct request *request) {
    return request->class == &generalised_class;
}

/* Any callback may be NULL. */
struct request *generalised_start(MPI_Grequest_query_function *query,
                                  MPI_Grequest_free_function *release,
                                  MPI_Grequest_cancel_function *cancel, void *extra_state);

/* The handle stays good for this call after MPI_Request_free. */
enum error generalised_complete(MPI_Request handle);

/* Asks for the status of a request that is done and, unless keep is set, frees it. */
enum error generalised_collect(struct request *request, bool keep, MPI_Status *status);
enum error generalised_free(struct request *request);
