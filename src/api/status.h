/* status.h - the user's MPI_Status and the core's struct status. */
#pragma once

#include "api/arguments.h"

/* Where MPI_STATUS_IGNORE is not NULL, NULL is a mistake. */
static ALWAYS_INLINE enum error check_statuses(const char *name, const MPI_Status *statuses,
                                               int count) {
    return check_given(name, statuses || statuses == MPI_STATUSES_IGNORE || !count);
}

/* A status that the call reads or edits, and so cannot ignore. */
static inline enum error check_stored_status(const char *name, const MPI_Status *status) {
    if (likely(status && status != MPI_STATUS_IGNORE))
        return ERROR_NONE;
    return error_set(ERROR_ARG, "pass the address of an MPI_Status", "%s is %s", name,
                     status == MPI_STATUS_IGNORE ? "MPI_STATUS_IGNORE" : "NULL");
}

/* A negative length marks a status that the core has not filled in; the user's then stays. */
static ALWAYS_INLINE enum error take_status(const char *name, const MPI_Status *status,
                                            struct status *result) {
    result->length = -1;
    return check_statuses(name, status, 1);
}

/* Leaves MPI_ERROR alone. */
static ALWAYS_INLINE void give_status(MPI_Status *result, struct status status) {
    if (result == MPI_STATUS_IGNORE || status.length < 0)
        return;
    give_rank(&result->MPI_SOURCE, status.source);
    result->MPI_TAG = status.tag == TAG_ANY ? MPI_ANY_TAG : status.tag;
    status_set_hidden(result, status.length, status.cancelled);
}

/* The status of a null or inactive request. */
static inline void give_empty_status(MPI_Status *result) {
    give_status(result, STATUS_EMPTY);
    if (result != MPI_STATUS_IGNORE)
        result->MPI_ERROR = MPI_SUCCESS;
}
