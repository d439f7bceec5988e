/* arrival.h - a message that came before its receive. */
#pragma once

#include "msg/matcher.h"
#include "msg/wire.h"

/* What a receive needs to know about the message that it has matched. */
struct sent {
    struct peer *peer;
    uint64_t label; /* as on the wire */
    struct offer offer;
};

struct arrival {
    struct match_message match;
    struct sent sent;
    bool partial; /* the peer's sink is still filling the payload */
    _Alignas(8) char payload[];
};

static inline bool sent_is_offer(const struct sent *sent) {
    return (uint8_t)sent->label == WIRE_OFFER;
}

/* Queues a message. payload is as a packet_handler gets it. */
void arrival_keep(struct matcher *matcher, struct match_key key, const struct sent *sent,
                  const void *payload);

/* It is in no queue. What has yet to come of its payload is dropped. */
void arrival_free(struct arrival *arrival);

/* For a context that is gone. The senders of the other messages may yet cancel them. */
void arrival_drop_eager(struct matcher *matcher);
