#include "msg/arrival.h"

#include "base/stock.h"
#include "msg/flow.h"
#include "net/copy.h"

static size_t size_of(const struct sent *sent) {
    return sizeof(struct arrival) + (sent_is_offer(sent) ? 0 : (size_t)sent->offer.length);
}

static void mark_whole(void *owner) {
    ((struct arrival *)owner)->partial = false;
}

NOINLINE FLATTEN void arrival_keep(struct matcher *matcher, struct match_key key,
                                   const struct sent *sent, const void *payload) {
    size_t size = size_of(sent), length = size - sizeof(struct arrival);
    struct arrival *arrival = stock_take(size);
    arrival->sent = *sent;
    arrival->partial = length && !payload;
    if (arrival->partial)
        sent->peer->sink = (struct sink){.data = buffer_of_bytes(arrival->payload, (int64_t)length),
                                         .finished = mark_whole,
                                         .owner = arrival};
    else if (length <= SLOT_PAYLOAD)
        copy_short(arrival->payload, payload, length);
    else
        memcpy(arrival->payload, payload, length);
    match_append(&matcher->messages, &arrival->match.entry, key);
    flow_charge(sent->peer, (int64_t)size);
}

void arrival_free(struct arrival *arrival) {
    size_t size = size_of(&arrival->sent);
    if (unlikely(arrival->partial) && peer_table)
        arrival->sent.peer->sink = (struct sink){0};
    stock_give(arrival, size);
    flow_refund((int64_t)size);
}

void arrival_drop_eager(struct matcher *matcher) {
    struct link *all = &matcher->messages.order;
    for (struct link *link = all->next, *next; link != all; link = next) {
        struct arrival *arrival = (struct arrival *)link;
        next = link->next;
        if (arrival->sent.label != WIRE_EAGER)
            continue;
        match_remove_message(&matcher->messages, &arrival->match);
        arrival_free(arrival);
    }
}
