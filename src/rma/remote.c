#include "rma/remote.h"

#include <stdlib.h>

#include "base/stock.h"
#include "msg/wait.h"
#include "net/rdma.h"

enum {
    LONG_ACCESS = 32 << 10,
    MOST_SHORT_ONES = 8, /* under way; more are quicker in a batch */
};

/* Accesses end in any order, but a channel counts them in the order in which they began. */
struct passage {
    struct passage *next;
    struct request *request; /* or NULL */
    bool has_ended;
};

struct remote remote_open_window(struct window *window) {
    const struct member *own = &window->members[window->rank];
    struct buffer memory = buffer_of_bytes(own->base, own->size);
    memory.type = own->on_device ? device_bytes : NULL;
    window->exposure = rdma_exists() ? rdma_expose(&memory, true) : NULL;
    if (!window->exposure)
        return (struct remote){0};
    return (struct remote){(uintptr_t)own->base, (uintptr_t)own->base, window->exposure->key};
}

void remote_close_window(struct window *window) {
    if (window->exposure)
        endpoint_unregister(window->exposure);
    free(window->remotes);
}

static void end_passage(void *owner, void *detail) {
    struct channel *channel = owner;
    struct passage *passage = detail;
    passage->has_ended = true;
    if (passage->request)
        request_complete(passage->request);
    while ((passage = channel->first_passage) && passage->has_ended) {
        channel->first_passage = passage->next;
        channel->reached.passages++;
        stock_give(passage, sizeof *passage);
    }
    wait_notify();
}

/* It may neither pass a gate, nor overtake the packets of an epoch that has ended. */
static bool is_way_clear(const struct channel *channel) {
    return !channel_is_gated(channel) && channel->reached.serial >= channel->last_ending;
}

/* A short access gains where an adapter serves it while the target computes. */
static bool suits_short_access(const struct channel *channel) {
    return !endpoint.is_software && channel->window->epoch >= EPOCH_LOCK && !channel->batch &&
           channel->passages_started - channel->reached.passages < MOST_SHORT_ONES &&
           is_way_clear(channel);
}

bool remote_access(struct channel *channel, bool writes, const struct buffer *local,
                   const struct buffer *target, struct request **request) {
    struct window *window = channel->window;
    struct remote remote = window->remotes[channel->rank];
    int64_t length = writes ? local->size : target->size;
    if (!remote.address || target->type || !rdma_takes(local) || !rdma_reaches(channel->peer) ||
        (length < LONG_ACCESS && !suits_short_access(channel)))
        return false;
    if (!is_way_clear(channel)) {
        channel_flush(channel, DEPTH_REMOTE, 0);
        channel_await(channel);
    }
    struct passage *passage = stock_take(sizeof *passage);
    remote.address += (uintptr_t)target->address - (uintptr_t)window->members[channel->rank].base;
    if (!rdma_start(&(struct rdma_access){channel->peer, writes, *local, length, remote,
                                          end_passage, channel, passage})) {
        stock_give(passage, sizeof *passage);
        return false;
    }
    *passage = (struct passage){.request = channel_make_request(request)};
    *(channel->first_passage ? &channel->last_passage->next : &channel->first_passage) = passage;
    channel->last_passage = passage;
    channel->passages_started++;
    list_enter(&window->used, &channel->used);
    return true;
}
