/* All traffic runs on a twin of the user's context. There the sender names a channel, once, in a
 * message with the user's tag, so that ordinary matching pairs the two sides in order. Each run of
 * ready partitions then travels with the channel as its tag: a notice, and the data. A notice
 * carries short data itself. */
#include "msg/partitioned.h"

#include <inttypes.h>
#include <limits.h>

#include "base/list.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/stock.h"
#include "msg/wait.h"
#include "type/device.h"

enum { WORTH_A_MESSAGE = 32 << 10, CARRIED = 1024, CHANNELS = INT_MAX - 16 };

struct notice {
    int64_t position;
    union {
        int64_t length;
        int64_t channel; /* in the first */
    };
    int64_t last; /* of this round; so wide that nothing is padded */
};

struct side {
    struct request *request;
    struct envelope channel; /* a receiver learns the tag from the first notice */
    int user_tag;
    char *address;
    struct datatype *type; /* held */
    int partitions;
    int64_t partition_size;
    int64_t *missing; /* for each partition: bytes yet to arrive, or 1 until it is ready */
    int64_t in_flight;
    bool announced;   /* every notice of this round has passed */
    struct link busy; /* among the sides that the next poll must serve */

    int unready, run_first, run_end; /* a sender's: the run is ready, and has not left */

    struct parcel *awaited; /* a receiver's: the notice that it has asked for */
    bool paired;
    int64_t sent_size;
};

/* One message. Once side is NULL, it frees itself when it completes. */
struct parcel {
    struct side *side;
    struct request *request;
    char *staging; /* for data that does not start at an element of the receiver's datatype */
    struct notice notice;
    char carried[CARRIED];
};

static bool serve_busy_sides(void);
static struct link busy_sides = LIST_EMPTY(busy_sides);
static struct wait_hook hook = {.advance = serve_busy_sides};
static const struct request_class send_class, receive_class;

static struct side *side_of(struct request *request) {
    return *(struct side **)request->state;
}

static int64_t total_size(const struct side *side) {
    return side->partitions * side->partition_size;
}

static void set_busy(struct side *side) {
    if (!list_is_empty(&side->busy))
        return;
    list_append(&busy_sides, &side->busy);
    hook.active = true;
    wait_notify();
}

/* May destroy the side. */
static void complete_if_over(struct side *side) {
    if (side->announced && !side->in_flight)
        request_complete(side->request);
}

static struct parcel *make_parcel(struct side *side, struct notice notice) {
    struct parcel *parcel = stock_take(sizeof *parcel);
    parcel->side = side;
    parcel->staging = NULL;
    parcel->notice = notice;
    return parcel;
}

static void free_parcel(struct parcel *parcel) {
    request_free(parcel->request);
    free(parcel->staging);
    stock_give(parcel, sizeof *parcel);
}

static struct buffer notice_buffer(struct parcel *parcel, int64_t carried) {
    return buffer_of_bytes(&parcel->notice, (int64_t)sizeof parcel->notice + carried);
}

/* length bytes of the stream from position on, which starts an element unless the type is dense. */
static struct buffer part_of(const struct side *side, int64_t position, int64_t length) {
    const struct datatype *type = side->type;
    if (datatype_original(type)->dense)
        return (struct buffer){
            (char *)((intptr_t)side->address + type->true_lower_bound + position),
            type->original ? device_bytes : NULL, length};
    intptr_t address = (intptr_t)side->address + position / type->size * type->extent;
    return (struct buffer){(char *)address, side->type, length};
}

static void on_sent(void *argument) {
    struct side *side = ((struct parcel *)argument)->side;
    free_parcel(argument);
    if (side) {
        side->in_flight--;
        complete_if_over(side);
    }
}

static void send_parcel(struct parcel *parcel, struct buffer data, struct envelope to) {
    if (parcel->side)
        parcel->side->in_flight++;
    msg_isend(data, to, SEND_STANDARD, &parcel->request);
    request_follow(parcel->request, on_sent, parcel);
}

static void send_notice(struct parcel *parcel, struct buffer carried, struct envelope to) {
    buffer_read(&carried, 0, parcel->carried, carried.size);
    send_parcel(parcel, notice_buffer(parcel, carried.size), to);
}

/* The round lasts until its notices have left too, since the program may then stay away. */
static void send_run(struct side *side, bool last) {
    struct notice notice = {.position = side->run_first * side->partition_size,
                            .length = (side->run_end - side->run_first) * side->partition_size,
                            .last = last};
    side->run_first = side->run_end;
    list_leave(&side->busy);
    struct buffer data = part_of(side, notice.position, notice.length);
    bool is_carried = data.size <= CARRIED;
    send_notice(make_parcel(side, notice), is_carried ? data : (struct buffer){0}, side->channel);
    if (!is_carried)
        send_parcel(make_parcel(side, notice), data, side->channel);
    side->announced = last;
    complete_if_over(side);
}

static void begin_round(struct side *side, int64_t missing) {
    for (int i = 0; i < side->partitions; i++)
        side->missing[i] = missing;
    side->announced = false;
}

static enum error start_send(struct request *request) {
    struct side *side = side_of(request);
    begin_round(side, 1);
    side->unready = side->partitions;
    side->run_first = side->run_end = 0;
    if (!side->partitions)
        send_run(side, true);
    return ERROR_NONE;
}

static void on_notice(void *argument) {
    struct parcel *parcel = argument;
    if (parcel->side)
        set_busy(parcel->side);
    else
        free_parcel(parcel);
}

static void await_notice(struct side *side) {
    struct parcel *parcel = side->awaited = make_parcel(side, (struct notice){0});
    parcel->request = msg_irecv(notice_buffer(parcel, CARRIED), side->channel);
    request_follow(parcel->request, on_notice, parcel);
}

/* bytes has the data of the parcel's run, unless that is in its place already. */
static void finish_run(struct parcel *parcel, const char *bytes) {
    struct side *side = parcel->side;
    int64_t position = parcel->notice.position, end = position + parcel->notice.length;
    if (bytes) {
        struct buffer whole = part_of(side, 0, total_size(side));
        buffer_write(&whole, position, bytes, end - position);
    }
    for (int64_t i = position < end ? position / side->partition_size : 0; position < end; i++) {
        int64_t step = min64(end, (i + 1) * side->partition_size) - position;
        side->missing[i] -= step;
        position += step;
    }
    side->request->status.length += parcel->notice.length;
    free_parcel(parcel);
    side->in_flight--;
    complete_if_over(side);
}

static void on_data(void *parcel) {
    finish_run(parcel, ((struct parcel *)parcel)->staging);
}

static void fit_run(struct side *side, struct notice *notice) {
    int64_t end = notice->position + notice->length;
    side->sent_size = max64(side->sent_size, end);
    if (end > total_size(side)) {
        side->request->status.error = ERROR_TRUNCATE;
        notice->position = min64(notice->position, total_size(side));
        notice->length = total_size(side) - notice->position;
    }
}

static void receive_data(struct side *side, struct parcel *parcel) {
    const struct notice *notice = &parcel->notice;
    request_free(parcel->request);
    if (!datatype_original(side->type)->dense && notice->position % side->type->size)
        parcel->staging = memory_allocate(notice->length);
    parcel->request = msg_irecv(parcel->staging ? buffer_of_bytes(parcel->staging, notice->length)
                                                : part_of(side, notice->position, notice->length),
                                side->channel);
}

static void receive_run(struct side *side, struct parcel *parcel) {
    bool is_carried = parcel->notice.length <= CARRIED;
    fit_run(side, &parcel->notice);
    if (!is_carried)
        receive_data(side, parcel);
    side->in_flight++;
    side->announced = parcel->notice.last;
    if (!side->announced)
        await_notice(side);
    if (is_carried)
        finish_run(parcel, parcel->carried);
    else
        request_follow(parcel->request, on_data, parcel);
}

static void take_notice(struct side *side) {
    struct parcel *parcel = side->awaited;
    side->awaited = NULL;
    if (side->paired) {
        receive_run(side, parcel);
        return;
    }
    side->paired = true;
    side->channel.tag = (int)parcel->notice.channel;
    free_parcel(parcel);
    if (side->request->phase == REQUEST_PENDING)
        await_notice(side);
}

static enum error start_receive(struct request *request) {
    struct side *side = side_of(request);
    begin_round(side, max64(side->partition_size, 1)); /* empty ones arrive with the last notice */
    request->status.source = side->channel.rank;
    if (side->channel.rank == RANK_NULL) {
        request_complete(request);
        return ERROR_NONE;
    }
    request->status.tag = side->user_tag;
    if (side->paired)
        await_notice(side);
    return ERROR_NONE;
}

static bool serve_busy_sides(void) {
    while (!list_is_empty(&busy_sides)) {
        struct side *side = CONTAINER_OF(busy_sides.next, struct side, busy);
        list_leave(&side->busy);
        if (side->request->class == &send_class)
            send_run(side, false);
        else
            take_notice(side);
    }
    hook.active = false;
    return true;
}

static enum error cancel(struct request *request) {
    (void)request;
    return error_set(ERROR_REQUEST, "let it complete", "a partitioned request cannot be cancelled");
}

static void explain(struct request *request) {
    const struct side *side = side_of(request);
    error_set(ERROR_TRUNCATE, "give both sides the same amount of data over all partitions",
              "rank %d sent %" PRId64 " bytes with tag %d, but the partitions hold %" PRId64,
              side->channel.rank, side->sent_size, side->user_tag, total_size(side));
}

/* A receiver that is not paired yet leaves its receive posted, to keep later pairs in step. */
static void destroy(struct request *request) {
    struct side *side = side_of(request);
    if (side->awaited && side->awaited->request->phase == REQUEST_PENDING)
        side->awaited->side = NULL;
    else if (side->awaited)
        free_parcel(side->awaited);
    list_leave(&side->busy);
    datatype_release(side->type);
    free(side->missing);
    free(side);
}

static const struct request_class send_class = {
    .start = start_send, .cancel = cancel, .destroy = destroy};
static const struct request_class receive_class = {
    .start = start_receive, .cancel = cancel, .explain = explain, .destroy = destroy};

static struct context *twin_of(struct context *context) {
    wait_add_hook(&hook);
    if (!context->twin)
        context->twin = context_create(scramble(~scramble(context->id)), context->group,
                                       context->inter ? context->peers : NULL);
    return context->twin;
}

static enum error create(const struct request_class *class, const void *address, int partitions,
                         int64_t count, struct datatype *type, struct envelope other,
                         struct request **request) {
    int64_t size = 0;
    if (partitions < 0)
        return error_set(ERROR_ARG, NULL, "partitions is %d, which is negative", partitions);
    if (other.rank == RANK_ANY || other.tag == TAG_ANY)
        return error_set(other.rank == RANK_ANY ? ERROR_RANK : ERROR_TAG, "name the source and tag",
                         "a partitioned receive takes no wildcard");
    if (__builtin_mul_overflow(count * type->size, partitions, &size))
        return error_set(ERROR_COUNT, NULL, "the size of %d partitions does not fit in 64 bits",
                         partitions);
    struct side *side = memory_allocate(sizeof *side);
    *side = (struct side){.request = request_create(class, other.context),
                          .channel = {twin_of(other.context), other.rank, other.tag},
                          .user_tag = other.tag,
                          .address = (char *)address,
                          .type = device_locate(address, type),
                          .partitions = partitions,
                          .partition_size = count * type->size,
                          .missing = memory_resize(NULL, partitions, sizeof *side->missing)};
    list_clear(&side->busy);
    datatype_hold(type);
    *request = side->request;
    side->request->phase = REQUEST_INACTIVE;
    *(struct side **)side->request->state = side;
    return ERROR_NONE;
}

enum error partitioned_send_init(const void *address, int partitions, int64_t count,
                                 struct datatype *type, struct envelope to,
                                 struct request **request) {
    static int channels_named;
    enum error error = create(&send_class, address, partitions, count, type, to, request);
    if (error)
        return error;
    struct side *side = side_of(*request);
    int channel = INT_MIN + channels_named;
    channels_named = (channels_named + 1) % CHANNELS;
    send_notice(make_parcel(NULL, (struct notice){.channel = channel}), (struct buffer){0},
                side->channel);
    side->channel.tag = channel;
    return ERROR_NONE;
}

enum error partitioned_recv_init(void *address, int partitions, int64_t count,
                                 struct datatype *type, struct envelope from,
                                 struct request **request) {
    enum error error = create(&receive_class, address, partitions, count, type, from, request);
    if (!error && from.rank != RANK_NULL)
        await_notice(side_of(*request));
    return error;
}

static enum error check_partition(const struct side *side, int partition) {
    if (likely(partition >= 0 && partition < side->partitions))
        return ERROR_NONE;
    return error_set(ERROR_ARG, "count partitions from 0",
                     "partition %d is named, but the request has %d", partition, side->partitions);
}

static enum error check_sending(const struct request *request) {
    if (unlikely(request->class != &send_class))
        return error_set(ERROR_REQUEST, "pass a request from MPI_Psend_init",
                         "the request is not a partitioned send");
    if (unlikely(request->phase == REQUEST_INACTIVE))
        return error_set(ERROR_REQUEST, "call MPI_Start first", "the request is not active");
    return ERROR_NONE;
}

static enum error check_unready(const struct side *side, int first, int last) {
    if (check_partition(side, first) || check_partition(side, last))
        return ERROR_ARG;
    if (unlikely(first > last))
        return error_set(ERROR_ARG, NULL, "partition_low is %d, above partition_high, which is %d",
                         first, last);
    for (int i = first; i <= last; i++)
        if (unlikely(!side->missing[i]))
            return error_set(ERROR_ARG, "mark each partition once after each MPI_Start",
                             "partition %d is ready already", i);
    return ERROR_NONE;
}

enum error partitioned_ready(struct request *request, int first, int last) {
    if (check_sending(request))
        return ERROR_REQUEST;
    struct side *side = side_of(request);
    if (check_unready(side, first, last))
        return ERROR_ARG;
    int end = last + 1;
    for (int i = first; i < end; i++)
        side->missing[i] = 0;
    side->unready -= end - first;
    if (first == side->run_end)
        first = side->run_first;
    else if (end == side->run_first)
        end = side->run_end;
    else if (side->run_first < side->run_end)
        send_run(side, false);
    side->run_first = first;
    side->run_end = end;
    if (!side->unready || (end - first) * side->partition_size >= WORTH_A_MESSAGE)
        send_run(side, !side->unready);
    else
        set_busy(side);
    return ERROR_NONE;
}

enum error partitioned_ready_list(struct request *request, int count, const int *partitions) {
    enum error error = check_sending(request);
    for (int i = 0; i < count && !error; i++)
        error = partitioned_ready(request, partitions[i], partitions[i]);
    return error;
}

static bool has_arrived(struct request *request, int partition) {
    return request->phase != REQUEST_PENDING || !side_of(request)->missing[partition];
}

enum error partitioned_arrived(struct request *request, int partition, bool *arrived) {
    *arrived = true;
    if (!request)
        return ERROR_NONE;
    if (request->class != &receive_class)
        return error_set(ERROR_REQUEST, "pass a request from MPI_Precv_init",
                         "the request is not a partitioned receive");
    if (check_partition(side_of(request), partition))
        return ERROR_ARG;
    if (!has_arrived(request, partition))
        wait_test();
    *arrived = has_arrived(request, partition);
    return ERROR_NONE;
}
