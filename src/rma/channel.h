/* channel.h - the origin's side of protocol.h: all that one window sends to one target, in order.
 *
 * A batch leaves when it is full, at a flush, or at the next poll. Operations wait only when a
 * megabyte is unanswered, or long data has a gate before it; other threads run meanwhile. */
#pragma once

#include <pthread.h>

#include "msg/stall.h"
#include "rma/protocol.h"
#include "rma/update.h"

/* How far a channel has got, or must get. Each count only grows. */
struct milestone {
    uint64_t serial;   /* the target has done the batches up to this one */
    uint64_t results;  /* have been stored */
    uint64_t flows;    /* have left */
    uint64_t passages; /* by RDMA have ended */
};

struct channel {
    struct window *window;
    struct peer *peer;
    int rank;

    struct batch *batch; /* the open one, or NULL */
    int64_t batch_limit, batch_results;
    bool batch_writes;
    unsigned gate; /* of the next batch */
    bool locked;   /* by a gate that has been or will be sent */

    /* Serials grow by the bytes that a batch costs the target. */
    uint64_t sent, asked, last_write, last_gate;
    uint64_t last_ending; /* last_write, when an epoch last ended */
    uint64_t results_expected, flows_started, last_long_get;
    struct milestone reached, goal;
    struct expectation *first_expected, *last_expected;
    uint64_t passages_started;
    struct passage *first_passage, *last_passage;

    struct datatype *types[TYPE_SLOTS]; /* held; the guest has copies */
    int next_slot;

    struct channel *next;
    struct link open, used, awaited;

    struct link promised; /* while MPI_Win_lock has returned without the lock */
    pthread_t promisee;   /* the thread that called it */
};

COLD struct channel *channel_create(struct window *window, int rank);
void channel_destroy(struct channel *channel);

static inline struct channel *channel_of(struct window *window, int rank) {
    struct channel *channel = window->members[rank].channel;
    return likely(channel) ? channel : channel_create(window, rank);
}

/* Whether the last gate is not yet known to be open. */
static inline bool channel_is_gated(const struct channel *channel) {
    return channel->gate || channel->reached.serial < channel->last_gate;
}

/* Whether the target has done everything that it was given. */
static inline bool channel_is_quiet(const struct channel *channel) {
    return !channel->batch && channel->reached.serial >= channel->last_write &&
           channel->reached.results == channel->results_expected && !channel->first_passage;
}

/* target counts from the base in the window's member. With request set, it receives one that
 * completes when the origin's buffers are free, or is left alone if they are already. */
void channel_put(struct channel *channel, const struct buffer *from, const struct buffer *target,
                 struct request **request);
void channel_get(struct channel *channel, const struct buffer *to, const struct buffer *target,
                 struct request **request);
void channel_update(struct channel *channel, const struct update *update,
                    const struct buffer *target, int64_t length, struct request **request);

enum depth {
    DEPTH_LOCAL,      /* the origin's buffers are free */
    DEPTH_REMOTE,     /* and the target's memory has changed */
    DEPTH_EVERYTHING, /* and no packet is under way in either direction */
};

/* Sends what is open, with the flags in then, and has channel_await wait until that depth. */
void channel_flush(struct channel *channel, enum depth depth, unsigned then);
void channel_await(struct channel *channel);

/* channel_flush for each of a window's used channels; channel_await for each that was flushed. */
void channel_flush_all(struct window *window, enum depth depth);
void channel_await_all(struct window *window);

/* Stores a new request for an access, unless request is NULL, and returns it. */
struct request *channel_make_request(struct request **request);

/* For protocol.c. */
bool channel_send_open_batches(void);
void channel_on_answer(struct channel *channel, const union heading *heading, const char *results,
                       int64_t length);
void channel_on_backflow(struct channel *channel, const void *payload, int64_t length);

/* The process for whose answer a wait is, or -1 for any other wait. */
int channel_awaits(struct stall_cause cause);
