/* receive.h - the receiver's side of the protocols. The calls that post a receive are in msg.h. */
#pragma once

#include "msg/arrival.h"

/* A receive that has accepted an offer. */
struct inflow {
    struct link fetchable; /* among those whose data we could fetch ourselves */
    struct peer *peer;
    uint64_t send_ticket, address;
    int64_t streamed;     /* whole segments have brought the bytes before this */
    int64_t fetched_from; /* we have fetched those from this on */
};

struct receive {
    struct buffer data;
    int rank, tag;
    bool posted;
    int64_t sent_length;
    union {
        struct match_receive match; /* while posted */
        struct inflow inflow;
    };
};

static inline struct request *receive_request(struct receive *receive) {
    return CONTAINER_OF(receive, struct request, state);
}

/* Completes a receive that has all the data of its offer. */
void receive_end_inflow(struct receive *receive);

/* Packet handlers, for EAGER; for SYNCHRONOUS and OFFER; for DATA; for WITHDRAW. */
void receive_on_eager(struct peer *peer, const union wire *wire, const void *payload,
                      int64_t length);
void receive_on_ticketed(struct peer *peer, const union wire *wire, const void *payload,
                         int64_t length);
void receive_on_data(struct peer *peer, const union wire *wire, const void *payload,
                     int64_t length);
void receive_on_withdraw(struct peer *peer, const union wire *wire);

/* The receive that a pending request is, if no message has matched it yet; else NULL. */
const struct receive *receive_unmatched(struct request *request);
