#include "msg/receive.h"

#include <inttypes.h>

#include "base/numbers.h"
#include "msg/ferry.h"
#include "msg/fetch.h"
#include "msg/msg.h"
#include "msg/wait.h"
#include "net/copy.h"

_Static_assert(sizeof(struct receive) <= sizeof((struct request *)0)->state,
               "a receive fits a request");

static inline struct receive *receive_of(struct request *request) {
    return (struct receive *)request->state;
}

static inline struct match_key key_of(const union wire *wire) {
    return (struct match_key){wire->rank, wire->tag};
}

static void complete(void *receive) {
    request_complete(receive_request(receive));
}

/* Fills in the status, and returns how much of the message fits. */
static inline int64_t note_match(struct receive *receive, struct match_key key, int64_t length) {
    struct status *status = &receive_request(receive)->status;
    status->source = key.rank;
    status->tag = key.tag;
    if (unlikely(length > receive->data.size)) {
        status->error = ERROR_TRUNCATE;
        receive->sent_length = length;
        length = receive->data.size;
    }
    return status->length = length;
}

static ALWAYS_INLINE void store(struct buffer data, const void *payload, int64_t length) {
    if (likely(length <= SLOT_PAYLOAD && !data.type))
        copy_short(data.address, payload, (size_t)length);
    else
        buffer_write(&(struct buffer){data.address, data.type, data.size}, 0, payload, length);
}

static void stream_into(struct receive *receive, struct peer *peer, int64_t position,
                        void (*finished)(void *receive)) {
    peer->sink = (struct sink){receive->data, position, finished, receive};
}

/* payload is as a packet_handler gets it. */
static inline void take_payload(struct receive *receive, struct peer *peer, const void *payload,
                                int64_t length) {
    if (likely(payload)) {
        store(receive->data, payload, length);
        complete(receive);
    } else {
        stream_into(receive, peer, 0, complete);
    }
}

static NOINLINE void accept_offer(struct receive *receive, const struct sent *sent,
                                  int64_t wanted) {
    uint64_t send_ticket = sent->label >> WIRE_KIND_BITS;
    if (!wanted) {
        wire_signal(sent->peer, WIRE_RECEIPT, send_ticket);
        complete(receive);
        return;
    }
    receive->inflow = (struct inflow){.peer = sent->peer,
                                      .send_ticket = send_ticket,
                                      .address = sent->offer.address,
                                      .fetched_from = wanted};
    bool has_device = sent->offer.address & FERRY_ON_DEVICE || buffer_is_on_device(&receive->data);
    if (unlikely(has_device) && sent->peer->route == ROUTE_SHM && ferry_pull(receive))
        return;
    if (fetch_consider(receive, sent->offer.key))
        return;
    union wire wire = {.label = wire_label(WIRE_ACCEPT, send_ticket),
                       .receive_ticket = request_issue_ticket(receive_request(receive)),
                       .wanted = wanted};
    net_send_copy(sent->peer, &wire.header, NULL, 0);
}

void receive_end_inflow(struct receive *receive) {
    list_remove(&receive->inflow.fetchable);
    complete(receive);
}

static void end_segment(void *owner) {
    struct receive *receive = owner;
    receive->inflow.streamed = receive->inflow.peer->sink.position;
    if (receive->inflow.streamed == receive_request(receive)->status.length)
        receive_end_inflow(receive);
}

void receive_on_data(struct peer *peer, const union wire *wire, const void *payload,
                     int64_t length) {
    struct request *request = request_of_ticket(wire_ticket_of(wire));
    if (!request) /* we have fetched it */
        return;
    if (buffer_is_on_device(&receive_of(request)->data))
        peer->sink = ferry_sink(receive_of(request), wire->offset, length);
    else
        stream_into(receive_of(request), peer, wire->offset, end_segment);
    if (payload) {
        peer->incoming = length;
        peer_take_piece(peer, payload, length);
    }
}

static inline struct receive *take_posted(struct matcher *matcher, struct match_key key) {
    struct match_receive *match = match_find_receive(&matcher->receives, key);
    if (unlikely(!match))
        return NULL;
    match_remove_receive(&matcher->receives, match);
    struct receive *receive = CONTAINER_OF(match, struct receive, match);
    receive->posted = false;
    return receive;
}

void receive_on_eager(struct peer *peer, const union wire *wire, const void *payload,
                      int64_t length) {
    struct matcher *matcher = matcher_of(wire->context);
    struct receive *receive = take_posted(matcher, key_of(wire));
    if (likely(receive))
        take_payload(receive, peer, payload, note_match(receive, key_of(wire), length));
    else
        arrival_keep(matcher, key_of(wire), &(struct sent){peer, WIRE_EAGER, {.length = length}},
                     payload);
}

static void acknowledge(const struct sent *sent) {
    wire_signal(sent->peer, WIRE_RECEIPT, sent->label >> WIRE_KIND_BITS);
}

void receive_on_ticketed(struct peer *peer, const union wire *wire, const void *payload,
                         int64_t length) {
    struct sent sent = {peer, wire->label, {.length = length}};
    if (sent_is_offer(&sent))
        memcpy(&sent.offer, payload, sizeof sent.offer);
    struct matcher *matcher = matcher_of(wire->context);
    struct receive *receive = take_posted(matcher, key_of(wire));
    if (!receive) {
        arrival_keep(matcher, key_of(wire), &sent, payload);
        return;
    }
    length = note_match(receive, key_of(wire), sent.offer.length);
    if (sent_is_offer(&sent)) {
        accept_offer(receive, &sent, length);
    } else {
        acknowledge(&sent);
        take_payload(receive, peer, payload, length);
    }
}

static bool is_withdrawn(const struct arrival *arrival, const struct peer *peer,
                         const union wire *wire) {
    return arrival->sent.peer == peer &&
           arrival->sent.label >> WIRE_KIND_BITS == wire_ticket_of(wire);
}

/* Programs cancel their sends from the oldest or from the newest, so those are tried first. */
void receive_on_withdraw(struct peer *peer, const union wire *wire) {
    struct matcher *matcher = matcher_of(wire->context);
    struct match_queue *messages = &matcher->messages;
    struct arrival *arrival = (struct arrival *)match_find_message(messages, key_of(wire));
    for (struct link *link = messages->order.previous;
         arrival && !is_withdrawn(arrival, peer, wire); link = link->previous)
        arrival = link == &messages->order ? NULL : (struct arrival *)link;
    if (arrival) {
        match_remove_message(messages, &arrival->match);
        arrival_free(arrival);
        wire_signal(peer, WIRE_WITHDRAWN, wire_ticket_of(wire));
    }
    matcher_destroy_if_idle(matcher);
}

static NOINLINE FLATTEN void take_arrival(struct receive *receive, struct arrival *arrival) {
    const struct sent *sent = &arrival->sent;
    int64_t length = note_match(receive, arrival->match.entry.key, sent->offer.length);
    receive->posted = false;
    if (unlikely(sent_is_offer(sent))) {
        accept_offer(receive, sent, length);
    } else if (unlikely(arrival->partial)) {
        int64_t here = sent->peer->sink.position;
        store(receive->data, arrival->payload, min64(here, length));
        stream_into(receive, sent->peer, here, complete);
        arrival->partial = false;
    } else {
        take_payload(receive, sent->peer, arrival->payload, length);
    }
    if (unlikely((uint8_t)sent->label == WIRE_SYNCHRONOUS))
        acknowledge(sent);
    arrival_free(arrival);
}

static ALWAYS_INLINE enum error post(struct request *request) {
    struct receive *receive = receive_of(request);
    struct matcher *matcher = request->context->matcher;
    struct match_key key = {receive->rank, receive->tag};
    if (unlikely(key.rank == RANK_NULL)) {
        receive->posted = false;
        request->status.source = RANK_NULL;
        request_complete(request);
        return ERROR_NONE;
    }
    struct match_message *message = match_find_message(&matcher->messages, key);
    if (message) {
        match_remove_message(&matcher->messages, message);
        take_arrival(receive, (struct arrival *)message);
    } else {
        receive->posted = true;
        match_append(&matcher->receives, &receive->match.entry, key);
    }
    return ERROR_NONE;
}

static enum error start(struct request *request) {
    return post(request);
}

static enum error cancel(struct request *request) {
    struct receive *receive = receive_of(request);
    if (receive->posted) {
        match_remove_receive(&request->context->matcher->receives, &receive->match);
        receive->posted = false;
        request->status.cancelled = true;
        request_complete(request);
    }
    return ERROR_NONE;
}

/* A user's message that ends within a basic element was sent with another type signature. */
static void check_signature(struct request *request) {
    const struct buffer *data = &receive_of(request)->data;
    struct status *status = &request->status;
    if (data->type && status->length < data->size && status->tag >= 0 &&
        datatype_get_elements(data->type, status->length) == DATATYPE_UNDEFINED)
        status->error = ERROR_TYPE;
}

static void explain(struct request *request) {
    struct receive *receive = receive_of(request);
    if (request->status.error == ERROR_TYPE)
        error_set(ERROR_TYPE, "send and receive the same sequence of basic types",
                  "rank %d sent %" PRId64 " bytes with tag %d, which end within a basic element of "
                  "the receive's datatype",
                  request->status.source, request->status.length, request->status.tag);
    else if (request->status.tag < 0)
        error_set(ERROR_TRUNCATE, "give the call matching counts and datatypes on every rank",
                  "rank %d sent %" PRId64 " bytes where this rank expected %" PRId64,
                  request->status.source, receive->sent_length, receive->data.size);
    else
        error_set(ERROR_TRUNCATE,
                  "receive with a larger count, or learn the size first with MPI_Probe and "
                  "MPI_Get_count",
                  "rank %d sent %" PRId64 " bytes with tag %d, but the buffer holds %" PRId64,
                  request->status.source, receive->sent_length, request->status.tag,
                  receive->data.size);
}

static void destroy(struct request *request) {
    if (receive_of(request)->data.type)
        datatype_release(receive_of(request)->data.type);
}

static bool is_near(struct request *request) {
    int rank = receive_of(request)->posted ? receive_of(request)->rank : request->status.source;
    return rank >= 0 &&
           wait_peer_is_near(wire_peer(request->context, rank), receive_of(request)->data.size);
}

static const struct request_class plain_receive = {
    .cancel = cancel, .is_near = is_near, .explain = explain};
static const struct request_class typed_receive = {.cancel = cancel,
                                                   .is_near = is_near,
                                                   .describe = check_signature,
                                                   .explain = explain,
                                                   .destroy = destroy};
static const struct request_class persistent_receive = {.start = start,
                                                        .cancel = cancel,
                                                        .is_near = is_near,
                                                        .describe = check_signature,
                                                        .explain = explain,
                                                        .destroy = destroy};

static ALWAYS_INLINE struct request *create(struct buffer data, struct envelope from) {
    struct request *request =
        request_create(unlikely(data.type) ? &typed_receive : &plain_receive, from.context);
    struct receive *receive = receive_of(request);
    receive->data = data;
    receive->rank = from.rank;
    receive->tag = from.tag;
    if (unlikely(data.type))
        datatype_hold(data.type);
    return request;
}

struct request *msg_irecv(struct buffer data, struct envelope from) {
    struct request *request = create(data, from);
    post(request);
    return request;
}

/* With both queues empty, the next message in a local sender's ring is the one to match, if any is.
 * Most blocking receives find theirs there, and need no request. */
static ALWAYS_INLINE bool receive_at_once(struct buffer data, struct envelope from,
                                          struct status *status) {
    const struct matcher *matcher = from.context->matcher;
    if (from.rank < 0 || !list_is_empty(&matcher->receives.order) ||
        !list_is_empty(&matcher->messages.order))
        return false;
    struct peer *peer = wire_peer(from.context, from.rank);
    struct packet packet;
    if (!net_peek(peer, wait_glances(), &packet))
        return false;
    const union wire *wire = (const union wire *)packet.header;
    if (unlikely(!packet.payload || wire->label != WIRE_EAGER || wire->context != matcher->id ||
                 !match_takes((struct match_key){from.rank, from.tag}, key_of(wire)) ||
                 packet.length > data.size || (data.type && packet.length < data.size)))
        return false;
    *status = (struct status){.source = from.rank, .tag = wire->tag, .length = packet.length};
    store(data, packet.payload, packet.length);
    shm_take(peer, &packet);
    return true;
}

static NOINLINE FLATTEN enum error receive_by_request(struct buffer data, struct envelope from,
                                                      struct status *status) {
    struct request *request = msg_irecv(data, from);
    request_wait(request);
    return request_finish(request, status);
}

enum error msg_recv(struct buffer data, struct envelope from, struct status *status) {
    return likely(receive_at_once(data, from, status)) ? ERROR_NONE
                                                       : receive_by_request(data, from, status);
}

struct request *msg_recv_init(struct buffer data, struct envelope from) {
    struct request *request = create(data, from);
    request->class = &persistent_receive;
    request->phase = REQUEST_INACTIVE;
    return request;
}

struct request *msg_imrecv(struct buffer data, struct message *message) {
    struct request *request = create(data, (struct envelope){.context = message->context});
    if (!message->context) {
        receive_of(request)->posted = false;
        request->status.source = RANK_NULL;
        request_complete(request);
        return request;
    }
    take_arrival(receive_of(request), message->arrival);
    context_release(message->context);
    pool_give(&message_pool, &message->object);
    return request;
}

const struct receive *receive_unmatched(struct request *request) {
    return request->class->is_near == is_near && receive_of(request)->posted ? receive_of(request)
                                                                             : NULL;
}
