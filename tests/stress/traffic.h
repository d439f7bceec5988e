/* traffic.h - an act of many messages, sent in every mode and received in every way.
 *
 * All members know the list of messages, and walk it in order. A member waits only for messages
 * that are not later in the list than it is itself, so no walk deadlocks. Receivers choose their
 * patterns freely. The model is MPI's rule: in the order in which they were posted, each receive
 * gets the first message of some sender that fits it and that no earlier receive got. */
#pragma once

#include "act.h"

enum { MOST_MESSAGES = 256, MOST_OPEN = 48 };

/* The first two need the receiver, and the last two a receive that is posted. */
enum sending {
    SEND,
    SSEND,
    BSEND,
    ISEND,
    ISSEND,
    IBSEND,
    SEND_INIT,
    SSEND_INIT,
    BSEND_INIT,
    IRSEND,
    RSEND
};

/* Those from RECV on block. */
enum receiving { IRECV, RECV_INIT, CANCELLED, RECV, CUT_SHORT, PROBE, IPROBE, MPROBE, IMPROBE };

struct message {
    int from, to; /* as own_id numbers them */
    int tag, units;
    enum sending mode;
    bool is_taken;
};

struct selector {
    int source, tag;
};

struct receive {
    struct selector selector;
    enum receiving mode;
    bool is_truncated;
    MPI_Status status;
    struct side data;
};

struct traffic {
    struct trial *trial;
    MPI_Comm comm;
    bool ends_together;
    int count, ready_count, passed; /* messages: all, the first in ready mode, those walked past */
    struct message messages[MOST_MESSAGES];
    int sends, open;
    struct side *sent[MOST_MESSAGES];
    MPI_Request send_requests[MOST_MESSAGES], receive_requests[MOST_OPEN];
    struct receive *receives[MOST_OPEN];
};

/* Few senders, receivers or tags make long queues. */
static inline void plan_traffic(struct traffic *traffic) {
    struct dice *dice = &traffic->trial->shared;
    const struct team *team = traffic->trial->team;
    int sizes[2], senders = 1 << roll(dice, 7), receivers = 1 << roll(dice, 7);
    int tags = 1 << roll(dice, 5), first = roll(dice, MOST_RANKS), blocks = roll(dice, 2);
    sizes[team->side] = team->size;
    sizes[!team->side] = team->peers;
    traffic->count = 1 + roll(dice, MOST_MESSAGES >> roll(dice, 5));
    traffic->ready_count = roll(dice, 4) ? 0 : roll(dice, traffic->count % MOST_OPEN + 1);
    for (int i = 0; i < traffic->count; i++) {
        struct message *message = &traffic->messages[i];
        int side = roll(dice, 1 + team->is_inter), other = side ^ team->is_inter;
        message->from = side * MOST_RANKS + (first + roll(dice, senders)) % sizes[side];
        message->to = other * MOST_RANKS + (first + 1 + roll(dice, receivers)) % sizes[other];
        message->tag = roll(dice, tags) * 1000003;
        message->units = roll_units(dice, roll_bytes(dice), traffic->trial->unit.size);
        message->mode = i < traffic->ready_count ? IRSEND + roll(dice, 2) : roll(dice, IRSEND);
        if (message->mode <= SSEND && (!blocks || message->from == message->to))
            message->mode = ISEND;
    }
}

static inline uint64_t message_key(const struct traffic *traffic, const struct message *message) {
    return mix(traffic->trial->seed, message - traffic->messages);
}

static inline void send_message(struct traffic *traffic, const struct message *message) {
    __typeof__(MPI_Send) *blocking[] = {MPI_Send, MPI_Ssend, MPI_Bsend, [RSEND] = MPI_Rsend};
    __typeof__(MPI_Isend) *starting[] = {[ISEND] = MPI_Isend, MPI_Issend,     MPI_Ibsend,
                                         MPI_Send_init,       MPI_Ssend_init, MPI_Bsend_init,
                                         MPI_Irsend};
    struct dice *dice = &traffic->trial->own;
    struct side *data = check_allocate(1, sizeof *data);
    int to = message->to % MOST_RANKS;
    side_of_units(data, dice, &traffic->trial->unit, message->units);
    side_fill(data, message_key(traffic, message));
    if (blocking[message->mode]) {
        blocking[message->mode](WHOLE(data), to, message->tag, traffic->comm);
        side_retire(data);
        free(data);
        return;
    }
    MPI_Request *request = &traffic->send_requests[traffic->sends];
    traffic->sent[traffic->sends++] = data;
    starting[message->mode](WHOLE(data), to, message->tag, traffic->comm, request);
    if (message->mode >= SEND_INIT && message->mode <= BSEND_INIT)
        MPI_Start(request);
    if (data->shapes[0].is_derived && roll(dice, 2)) {
        MPI_Type_free(&data->shapes[0].type);
        data->shapes[0].is_derived = 0;
    }
    if (traffic->ends_together && !roll(dice, 8))
        MPI_Request_free(request);
}

static inline void retire_send(struct traffic *traffic, int index) {
    if (traffic->send_requests[index] != MPI_REQUEST_NULL)
        MPI_Request_free(&traffic->send_requests[index]);
    if (traffic->sent[index])
        side_retire(traffic->sent[index]);
    free(traffic->sent[index]);
    traffic->sent[index] = NULL;
}

static inline void test_a_send(struct traffic *traffic) {
    int index = roll(&traffic->trial->own, traffic->sends), ended = 0;
    if (traffic->send_requests[index] != MPI_REQUEST_NULL)
        MPI_Test(&traffic->send_requests[index], &ended, MPI_STATUS_IGNORE);
    if (ended)
        retire_send(traffic, index);
}

/* ---- The model ---- */

static inline bool overlap(struct selector a, struct selector b) {
    return (a.source == b.source || a.source == MPI_ANY_SOURCE || b.source == MPI_ANY_SOURCE) &&
           (a.tag == b.tag || a.tag == MPI_ANY_TAG || b.tag == MPI_ANY_TAG);
}

static inline struct selector selector_of(const struct message *message) {
    return (struct selector){message->from % MOST_RANKS, message->tag};
}

static inline bool is_owed(const struct traffic *traffic, const struct message *message,
                           struct selector selector) {
    return message->to == own_id(traffic->trial->team) && !message->is_taken &&
           overlap(selector, selector_of(message));
}

static inline void check_receive(struct traffic *traffic, struct receive *receive) {
    struct selector got = {receive->status.MPI_SOURCE, receive->status.MPI_TAG};
    CHECK(got.source >= 0 && overlap(got, receive->selector));
    struct message *message = traffic->messages;
    while (!is_owed(traffic, message, (struct selector){got.source, receive->selector.tag}))
        CHECK(++message < traffic->messages + traffic->count);
    message->is_taken = true;
    long bytes = message->units * traffic->trial->unit.size, room = side_bytes(&receive->data, 0);
    CHECK_EQUAL(got.tag, message->tag);
    CHECK_EQUAL(receive->is_truncated, bytes > room);
    if (!receive->is_truncated)
        CHECK_EQUAL(units_in(&receive->status, traffic->trial), message->units);
    side_expect_first(&receive->data, 0, message_key(traffic, message),
                      bytes < room ? bytes : room);
    tallies[MESSAGES]++;
}

/* Ends all open receives. */
static inline void settle(struct traffic *traffic) {
    MPI_Status statuses[MOST_OPEN];
    for (int i = 0; i < traffic->open; i++)
        if (traffic->receives[i]->mode == CANCELLED)
            MPI_Cancel(&traffic->receive_requests[i]);
    complete_all(&traffic->trial->own, traffic->open, traffic->receive_requests, statuses);
    for (int i = 0; i < traffic->open; i++) {
        struct receive *receive = traffic->receives[i];
        if (receive->mode < RECV || receive->mode == IMPROBE)
            receive->status = statuses[i];
        if (receive->mode == RECV_INIT)
            MPI_Request_free(&traffic->receive_requests[i]);
        if (receive->mode != CANCELLED || !was_cancelled(&receive->status))
            check_receive(traffic, receive);
        side_retire(&receive->data);
        free(receive);
    }
    traffic->open = 0;
}

/* ---- Receiving ---- */

/* Returns how many units the message has. */
static inline int probe(struct traffic *traffic, struct receive *receive, MPI_Message *handle) {
    int source = receive->selector.source, tag = receive->selector.tag, found = 0;
    if (receive->mode == PROBE)
        MPI_Probe(source, tag, traffic->comm, &receive->status);
    if (receive->mode == MPROBE)
        MPI_Mprobe(source, tag, traffic->comm, handle, &receive->status);
    while (receive->mode == IPROBE && !found)
        MPI_Iprobe(source, tag, traffic->comm, &found, &receive->status);
    while (receive->mode == IMPROBE && !found)
        MPI_Improbe(source, tag, traffic->comm, &found, handle, &receive->status);
    return units_in(&receive->status, traffic->trial);
}

static inline int room_for(struct traffic *traffic, const struct receive *receive) {
    int units = 0;
    for (const struct message *next = traffic->messages; next < traffic->messages + traffic->count;
         next++)
        if (is_owed(traffic, next, receive->selector) && next->units > units)
            units = next->units;
    struct dice *dice = &traffic->trial->own;
    if (receive->mode == CUT_SHORT)
        return roll(dice, units + 1);
    return roll(dice, 2) ? units : (int)round_up(units, MOST_BLOCKS);
}

static inline void post_receive(struct traffic *traffic, struct selector selector,
                                enum receiving mode) {
    MPI_Comm comm = traffic->comm;
    MPI_Message handle = MPI_MESSAGE_NULL;
    MPI_Request *request = &traffic->receive_requests[traffic->open];
    struct receive *receive = traffic->receives[traffic->open++] =
        check_allocate(1, sizeof *receive);
    struct side *data = &receive->data;
    receive->selector = selector;
    receive->mode = mode;
    *request = MPI_REQUEST_NULL;
    int units = mode >= PROBE ? probe(traffic, receive, &handle) : room_for(traffic, receive);
    side_of_units(data, &traffic->trial->own, &traffic->trial->unit, units);
    if (mode >= PROBE)
        selector = (struct selector){receive->status.MPI_SOURCE, receive->status.MPI_TAG};

    if (mode == MPROBE) {
        MPI_Mrecv(WHOLE(data), &handle, &receive->status);
    } else if (mode == IMPROBE) {
        MPI_Imrecv(WHOLE(data), &handle, request);
    } else if (mode == RECV_INIT) {
        MPI_Recv_init(WHOLE(data), selector.source, selector.tag, comm, request);
        MPI_Start(request);
    } else if (mode < RECV) {
        MPI_Irecv(WHOLE(data), selector.source, selector.tag, comm, request);
    } else {
        MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
        int error = MPI_Recv(WHOLE(data), selector.source, selector.tag, comm, &receive->status);
        MPI_Comm_set_errhandler(comm, MPI_ERRORS_ARE_FATAL);
        receive->is_truncated = error != MPI_SUCCESS;
        CHECK(!error || check_class_of(error) == MPI_ERR_TRUNCATE);
    }
}

/* Whether a message that has been walked past is left for it, whatever the open receives take. */
static inline bool is_sure_to_match(const struct traffic *traffic, struct selector selector) {
    int spare = 0;
    for (int i = 0; i < traffic->passed; i++)
        spare += is_owed(traffic, &traffic->messages[i], selector);
    for (int i = 0; i < traffic->open; i++)
        spare -= overlap(traffic->receives[i]->selector, selector);
    return spare > 0;
}

/* Posts a receive that this message fits, or else settles the open ones. */
static inline void pursue(struct traffic *traffic, const struct message *message) {
    struct dice *dice = &traffic->trial->own;
    struct selector selector = selector_of(message);
    selector.source = roll(dice, 3) ? selector.source : MPI_ANY_SOURCE;
    selector.tag = roll(dice, 3) ? selector.tag : MPI_ANY_TAG;
    enum receiving mode = roll(dice, 3) ? roll(dice, IMPROBE + 1) : IRECV;
    if (traffic->open < MOST_OPEN && (mode == CANCELLED || is_sure_to_match(traffic, selector)))
        post_receive(traffic, selector, mode);
    else if (traffic->open < MOST_OPEN && roll(dice, 4))
        return;
    else
        settle(traffic);
}

/* One of the messages that are owed among the first so many, or NULL. */
static inline const struct message *pick_owed(struct traffic *traffic, int count) {
    int start = roll(&traffic->trial->own, 2) * roll(&traffic->trial->own, count);
    for (int i = 0; i < count; i++) {
        const struct message *message = &traffic->messages[(start + i) % count];
        if (is_owed(traffic, message, selector_of(message)))
            return message;
    }
    return NULL;
}

/* ---- The walk ---- */

static inline void exchange_ready_messages(struct traffic *traffic) {
    int self = own_id(traffic->trial->team);
    for (int i = 0; i < traffic->ready_count; i++)
        if (traffic->messages[i].to == self)
            post_receive(traffic, selector_of(&traffic->messages[i]), IRECV);
    MPI_Barrier(traffic->comm);
    for (int i = 0; i < traffic->ready_count; i++)
        if (traffic->messages[i].from == self)
            send_message(traffic, &traffic->messages[i]);
    traffic->passed = traffic->ready_count;
}

static inline void walk(struct traffic *traffic) {
    struct trial *trial = traffic->trial;
    int self = own_id(trial->team), pause = roll(&trial->shared, traffic->count);
    int laziness = 1 << roll(&trial->own, 8);
    while (traffic->passed < traffic->count) {
        const struct message *message = &traffic->messages[traffic->passed++], *owed;
        if (message->from == self)
            send_message(traffic, message);
        while (message->to == self && message->mode <= SSEND && !message->is_taken)
            pursue(traffic, message);
        if (!roll(&trial->own, laziness) && (owed = pick_owed(traffic, traffic->passed)))
            pursue(traffic, owed);
        if (traffic->sends && !roll(&trial->own, 4))
            test_a_send(traffic);
        if (traffic->passed == pause)
            meanwhile();
        compute(&trial->own);
    }
    for (const struct message *owed; (owed = pick_owed(traffic, traffic->count));)
        pursue(traffic, owed);
    settle(traffic);
}

/* Wildcards may use the team's own communicator only if no other act's messages can be on it. */
static inline void act_traffic(struct trial *trial) {
    struct traffic *traffic = check_allocate(1, sizeof *traffic);
    traffic->trial = trial;
    traffic->ends_together = roll(&trial->shared, 2);
    traffic->comm = trial->team->comm;
    if (!traffic->ends_together || act_depth > 1)
        MPI_Comm_dup(trial->team->comm, &traffic->comm);
    MPI_Comm_attach_buffer(traffic->comm, MPI_BUFFER_AUTOMATIC, 0);
    plan_traffic(traffic);
    if (traffic->ready_count)
        exchange_ready_messages(traffic);
    walk(traffic);

    complete_all(&trial->own, traffic->sends, traffic->send_requests,
                 (MPI_Status[MOST_MESSAGES]){0});
    MPI_Comm_detach_buffer(traffic->comm, &(void *){NULL}, &(int){0});
    if (traffic->ends_together)
        MPI_Barrier(traffic->comm);
    for (int i = 0; i < traffic->sends; i++)
        retire_send(traffic, i);
    if (traffic->comm != trial->team->comm)
        MPI_Comm_free(&traffic->comm);
    free(traffic);
}
