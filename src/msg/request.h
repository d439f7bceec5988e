/* request.h - operations that complete later. Each kind of operation supplies a request_class. */
#pragma once

#include "base/error.h"
#include "msg/context.h"

struct status {
    int source, tag;
    enum error error;
    bool cancelled;
    int64_t length; /* in packed bytes */
};

#define STATUS_EMPTY ((struct status){.source = RANK_ANY, .tag = TAG_ANY})

struct request;

/* Any member may be NULL. */
struct request_class {
    enum error (*start)(struct request *request); /* only persistent requests have one */
    enum error (*cancel)(struct request *request);
    /* Called when the user collects a request that is done: may amend its status, and records the
     * cause of an error for the calling thread. */
    void (*describe)(struct request *request);
    void (*destroy)(struct request *request); /* releases what state holds */
};

enum request_phase { REQUEST_INACTIVE, REQUEST_PENDING, REQUEST_DONE };

struct request {
    struct object object;
    const struct request_class *class;
    struct context *context; /* held; NULL when there is none */
    enum request_phase phase;
    bool abandoned; /* freed while pending: it goes away when it is done */
    struct status status;
    _Alignas(8) char state[152]; /* the class's own */
};

extern struct pool request_pool;

/* A pending request with an empty status. */
struct request *request_create(const struct request_class *class, struct context *context);

/* Marks a request done, which destroys it if it was abandoned. */
void request_complete(struct request *request);

static inline bool request_is_persistent(const struct request *request) {
    return request->class->start != NULL;
}

/* Returns when the request is no longer pending. */
void request_wait(struct request *request);

/* The status and error of a request that is not pending; it stays as it is. */
enum error request_peek(struct request *request, struct status *status);

/* The same, but a persistent request becomes inactive and any other is destroyed. To raise the
 * error on the request's communicator, hold its context first if request->status.error is set. */
enum error request_finish(struct request *request, struct status *status);

enum error request_start(struct request *request);
enum error request_cancel(struct request *request);
void request_free(struct request *request);
