#include "api/generalised.h"

#include "api/error_codes.h"
#include "base/lock.h"
#include "msg/stall.h"

struct callbacks {
    MPI_Grequest_query_function *query;
    MPI_Grequest_free_function *release;
    MPI_Grequest_cancel_function *cancel;
    void *extra_state;
};

static struct callbacks callbacks_of(const struct request *request) {
    struct callbacks callbacks;
    __builtin_memcpy(&callbacks, request->state, sizeof callbacks);
    return callbacks;
}

static enum error run_cancel(struct request *request) {
    struct callbacks callbacks = callbacks_of(request);
    bool done = request->phase == REQUEST_DONE;
    lock_leave();
    int code = callbacks.cancel ? callbacks.cancel(callbacks.extra_state, done) : MPI_SUCCESS;
    lock_enter();
    return error_from_callback(code, "cancel");
}

static enum error run_release(struct callbacks callbacks) {
    lock_leave();
    int code = callbacks.release ? callbacks.release(callbacks.extra_state) : MPI_SUCCESS;
    lock_enter();
    return error_from_callback(code, "free");
}

/* The callback always gets a status to write to, and MPI_ERROR is not its to set. */
static enum error run_query(struct callbacks callbacks, MPI_Status *status) {
    MPI_Status result = {0};
    give_empty_status(&result);
    lock_leave();
    int code = callbacks.query ? callbacks.query(callbacks.extra_state, &result) : MPI_SUCCESS;
    lock_enter();
    if (status != MPI_STATUS_IGNORE) {
        result.MPI_ERROR = status->MPI_ERROR;
        *status = result;
    }
    return error_from_callback(code, "query");
}

const struct request_class generalised_class = {.cancel = run_cancel};

struct request *generalised_start(MPI_Grequest_query_function *query,
                                  MPI_Grequest_free_function *release,
                                  MPI_Grequest_cancel_function *cancel, void *extra_state) {
    struct request *request = request_create(&generalised_class, NULL);
    struct callbacks callbacks = {query, release, cancel, extra_state};
    __builtin_memcpy(request->state, &callbacks, sizeof callbacks);
    stall_forbid();
    return request;
}

enum error generalised_complete(MPI_Request handle) {
    struct request *request = handle_find(HANDLE_REQUEST, &request_pool, HANDLE_BITS(handle));
    if (!request) {
        handle_reject("request", HANDLE_REQUEST, HANDLE_BITS(handle));
        return ERROR_REQUEST;
    }
    if (!is_generalised(request) || request->phase != REQUEST_PENDING)
        return error_set(ERROR_REQUEST, "complete each request from MPI_Grequest_start once",
                         "request is not a pending generalised request");
    struct callbacks callbacks = callbacks_of(request);
    bool abandoned = is_abandoned(request);
    stall_allow();
    request_complete(request);
    return abandoned ? run_release(callbacks) : ERROR_NONE;
}

enum error generalised_collect(struct request *request, bool keep, MPI_Status *status) {
    enum error query_error = run_query(callbacks_of(request), status);
    enum error free_error = keep ? ERROR_NONE : generalised_free(request);
    return free_error ? free_error : query_error;
}

enum error generalised_free(struct request *request) {
    struct callbacks callbacks = callbacks_of(request);
    bool done = request->phase == REQUEST_DONE;
    request_free(request);
    return done ? run_release(callbacks) : ERROR_NONE;
}
