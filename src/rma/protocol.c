#include "rma/protocol.h"

#include "base/stock.h"
#include "msg/wait.h"
#include "rma/channel.h"
#include "rma/guest.h"

static struct wait_hook hook = {.advance = protocol_advance};

bool protocol_advance(void) {
    hook.active = false;
    bool sent = channel_send_open_batches();
    return guest_retry_locks() || sent;
}

void protocol_wake(void) {
    hook.active = true;
}

struct parcel *parcel_make(struct peer *peer, const union heading *heading, int64_t length) {
    struct parcel *parcel = stock_take(sizeof *parcel + length);
    *parcel = (struct parcel){.peer = peer, .heading = *heading, .length = length};
    return parcel;
}

void parcel_free(struct parcel *parcel) {
    stock_give(parcel, sizeof *parcel + parcel->length);
}

static bool is_member(const struct window *window, int rank, const struct peer *peer) {
    return window && rank >= 0 && rank < window->size &&
           window_process(window, rank) == peer->process;
}

static packet_handler dispatch;

static void dispatch_parcel(void *owner) {
    struct parcel *parcel = owner;
    dispatch(parcel->peer, &parcel->heading.header, parcel->payload, parcel->length);
    parcel_free(parcel);
}

static void dispatch(struct peer *peer, const struct packet_header *header, const void *payload,
                     int64_t length) {
    union heading heading = {*header};
    enum verb verb = heading_verb(&heading);
    struct window *window = pool_find(&window_pool, heading.window);
    if (unlikely(!is_member(window, heading.rank, peer)))
        peer_sent_nonsense(peer);
    struct member *member = &window->members[heading.rank];
    if (verb == VERB_OUTFLOW && member->guest) {
        guest_on_outflow(member->guest, payload, length);
    } else if (verb == VERB_BACKFLOW && member->channel) {
        channel_on_backflow(member->channel, payload, length);
    } else if (unlikely(!payload)) {
        struct parcel *parcel = parcel_make(peer, &heading, length);
        peer->sink =
            (struct sink){buffer_of_bytes(parcel->payload, length), 0, dispatch_parcel, parcel};
    } else if (verb == VERB_BATCH) {
        guest_on_batch(window, &heading, payload, length);
    } else if (verb == VERB_ANSWER && member->channel) {
        channel_on_answer(member->channel, &heading, payload, length);
    } else {
        peer_sent_nonsense(peer);
    }
}

void protocol_start(void) {
    wait_add_hook(&hook);
    wire_one_sided = dispatch;
}

struct outgoing_flow {
    struct transfer transfer;
    uint64_t *finished;
    struct request *request;
};

static void end_flow(struct transfer *transfer) {
    struct outgoing_flow *flow = (struct outgoing_flow *)transfer;
    if (transfer->data.type)
        datatype_release(transfer->data.type);
    if (flow->finished)
        ++*flow->finished;
    if (flow->request)
        request_complete(flow->request);
    stock_give(flow, sizeof *flow);
    wait_notify();
}

void protocol_send_flow(struct peer *peer, const struct flow *flow) {
    struct outgoing_flow *outgoing = stock_take(sizeof *outgoing);
    *outgoing = (struct outgoing_flow){{.header = flow->heading.header,
                                        .data = flow->data,
                                        .position = flow->position,
                                        .end = flow->position + flow->length,
                                        .finished = end_flow},
                                       flow->finished,
                                       flow->request};
    if (flow->data.type)
        datatype_hold(flow->data.type);
    net_send(peer, &outgoing->transfer, NET_NOW);
}

void protocol_take_flow(struct peer *peer, struct sink sink, const void *payload, int64_t length) {
    peer->sink = sink;
    if (payload) {
        peer->incoming = length;
        peer_take_piece(peer, payload, length);
    }
}
