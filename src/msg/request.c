#include "msg/request.h"

#include "msg/wait.h"

enum { SERIAL_BITS = 30 };

struct pool request_pool = {.object_size = sizeof(struct request)};
struct request *request_done;
uint64_t request_completions;

void request_prepare(void) {
    static const struct request_class nothing;
    request_done = request_create(&nothing, NULL);
    request_done->phase = REQUEST_DONE;
    request_done->completion = 0;
}

struct request *request_create(const struct request_class *class, struct context *context) {
    struct request *request = pool_take(&request_pool);
    request->class = class;
    request->context = context;
    request->phase = REQUEST_PENDING;
    request->is_watched = false;
    request->is_followed = false;
    request->serial = 0;
    request->follower = NULL;
    request->status = STATUS_EMPTY;
    if (likely(context))
        context_hold(context);
    return request;
}

static inline void destroy(void *argument) {
    struct request *request = argument;
    if (request == request_done)
        return;
    struct context *context = request->context;
    if (unlikely(request->class->destroy))
        request->class->destroy(request);
    pool_give(&request_pool, &request->object);
    if (likely(context))
        context_release(context);
}

uint64_t request_issue_ticket(struct request *request) {
    static uint32_t serial;
    serial = serial % ((1U << SERIAL_BITS) - 1) + 1;
    request->serial = serial;
    return (uint64_t)serial << POOL_NUMBER_BITS | request->object.number;
}

struct request *request_of_ticket(uint64_t ticket) {
    struct request *request = pool_find(&request_pool, ticket & ((1U << POOL_NUMBER_BITS) - 1));
    return request && request->serial == ticket >> POOL_NUMBER_BITS ? request : NULL;
}

void request_complete(struct request *request) {
    request->completion = ++request_completions;
    request->phase = REQUEST_DONE;
    request->serial = 0;
    wait_notify();
    void (*follower)(void *argument) = request->follower;
    if (unlikely(follower)) {
        request->follower = NULL;
        request->is_followed = false;
        follower(request->follower_argument);
    }
}

void request_follow(struct request *request, void (*follower)(void *argument), void *argument) {
    if (request->phase != REQUEST_PENDING) {
        follower(argument);
        return;
    }
    request->is_followed = true;
    request_observe(request, follower, argument);
}

bool request_is_settled(void *request) {
    return ((struct request *)request)->phase != REQUEST_PENDING;
}

bool request_is_near(void *request) {
    const struct request_class *class = ((struct request *)request)->class;
    return class->is_near && class->is_near(request);
}

void request_wait(struct request *request) {
    if (request->phase == REQUEST_PENDING)
        wait_until_near(request_is_settled, request_is_near, request);
}

enum error request_peek(struct request *request, struct status *status) {
    if (unlikely(request->phase == REQUEST_INACTIVE)) {
        *status = STATUS_EMPTY;
        return ERROR_NONE;
    }
    if (unlikely(request->class->describe))
        request->class->describe(request);
    if (unlikely(request->status.error) && request->class->explain)
        request->class->explain(request);
    *status = request->status;
    return status->error;
}

enum error request_finish(struct request *request, struct status *status) {
    enum error error = request_peek(request, status);
    if (unlikely(request_is_persistent(request)))
        request->phase = REQUEST_INACTIVE;
    else
        destroy(request);
    return error;
}

enum error request_start(struct request *request) {
    if (!request_is_persistent(request))
        return error_set(ERROR_REQUEST, "start only requests that an _init call made",
                         "the request is not persistent");
    if (request->phase != REQUEST_INACTIVE)
        return error_set(ERROR_REQUEST, "complete it with MPI_Wait or MPI_Test first",
                         "the request is still active from its last start");
    request->phase = REQUEST_PENDING;
    request->status = STATUS_EMPTY;
    enum error error = request->class->start(request);
    if (error)
        request->phase = REQUEST_INACTIVE;
    return error;
}

enum error request_cancel(struct request *request) {
    if (request->phase == REQUEST_INACTIVE)
        return error_set(ERROR_REQUEST, "cancel a persistent request only after starting it",
                         "the request is not active");
    return request->class->cancel ? request->class->cancel(request) : ERROR_NONE;
}

void request_free(struct request *request) {
    if (unlikely(request->phase == REQUEST_PENDING) && request->class->orphan)
        request->class->orphan(request);
    request_follow(request, destroy, request);
}
