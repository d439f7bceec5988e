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
    /* When the user collects a request that is done, describe may amend its status. If that holds
     * an error, explain then records the cause for the calling thread. */
    void (*describe)(struct request *request);
    void (*explain)(struct request *request);
    bool (*is_near)(struct request *request); /* as in wait_until_near */
    void (*orphan)(struct request *request);  /* it has been freed while pending */
    void (*destroy)(struct request *request); /* releases what state holds */
};

enum __attribute__((packed)) request_phase { REQUEST_INACTIVE, REQUEST_PENDING, REQUEST_DONE };

struct request {
    struct object object;
    const struct request_class *class;
    struct context *context; /* held; NULL when there is none */
    enum request_phase phase;
    bool is_watched;                  /* the user was given it under --check or --profile */
    uint16_t is_followed;             /* so wide that one store sets it and its neighbours */
    uint32_t serial;                  /* of its ticket; 0 without one */
    void (*follower)(void *argument); /* runs when it completes */
    void *follower_argument;
    struct status status;
    uint64_t completion;         /* once done: grows with each request that completes */
    _Alignas(8) char state[160]; /* the class's own */
};

extern struct pool request_pool;
extern uint64_t request_completions; /* so far */

/* A pending request with an empty status. */
struct request *request_create(const struct request_class *class, struct context *context);

/* Number 0: stands for every operation that was done at once and has nothing to report. */
extern struct request *request_done;

/* Makes request_done. Called once, before anything else here. */
void request_prepare(void);

/* A name of 56 bits by which a peer can refer to a request, until it completes. */
uint64_t request_issue_ticket(struct request *request);

/* The request, or NULL when it has completed since. */
struct request *request_of_ticket(uint64_t ticket);

/* Marks a request done and runs its follower, after which it may be gone. */
void request_complete(struct request *request);

/* Runs follower once, when the request completes, or now if it has. It runs inside the transport:
 * it may free this request and complete others, but must not wait, poll or call the user. */
void request_follow(struct request *request, void (*follower)(void *argument), void *argument);

/* The same for a pending request that stays its owner's. A later follower takes its place. */
static inline void request_observe(struct request *request, void (*observer)(void *argument),
                                   void *argument) {
    request->follower = observer;
    request->follower_argument = argument;
}

static inline bool request_is_persistent(const struct request *request) {
    return request->class->start != NULL;
}

/* For the wait routine. */
bool request_is_settled(void *request);
bool request_is_near(void *request);

/* Returns when the request is no longer pending. */
void request_wait(struct request *request);

/* The status and error of a request that is not pending; it stays as it is. */
enum error request_peek(struct request *request, struct status *status);

/* The same, but a persistent request becomes inactive and any other is destroyed. To raise the
 * error on the request's communicator, hold its context first if request->status.error is set. */
enum error request_finish(struct request *request, struct status *status);

enum error request_start(struct request *request);
enum error request_cancel(struct request *request);

/* A pending request goes on, and is destroyed when it completes. */
void request_free(struct request *request);
