/* Two-phase I/O. The file is cut into windows, which the aggregators own in turn. In a round, each
 * aggregator handles one window: the ranks tell it their strides there, and send or receive the
 * bytes. Memory is bounded by the windows, and stretches that nobody touches cost no round. */
#include "base/lock.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/stock.h"
#include "coll/coll.h"
#include "io/agree.h"
#include "io/coverage.h"
#include "io/passage.h"
#include "msg/msg.h"

enum {
    /* Pieces from these lengths on are quicker without the extra copies. */
    LOCAL_WRITE_PIECE = 32 << 10,
    LOCAL_READ_PIECE = 2 << 10,
    REMOTE_PIECE = 1 << 20,
    LOCAL_SIEVE_WASTE = 3, /* reading this many times the bytes from the page cache is, too */
    TAG_STRIDES = 1,
    TAG_BYTES,
};

#define NO_OFFSET INT64_MAX

/* What one rank has in the window of another. */
struct share {
    int64_t next; /* its first offset after this round */
    int64_t low, high;
    int64_t bytes, stride_count, alignment;
};

/* The same, as its own rank remembers it. */
struct portion {
    int aggregator;
    int64_t position; /* in the data */
    int64_t first_stride;
    struct request *strides_sent, *bytes_moved;
};

/* Memory that only grows. */
struct room {
    char *bytes;
    size_t size;
};

struct exchange {
    struct passage *passage;
    struct context *context;
    const struct view *view;
    int64_t window;
    int aggregators;
    int64_t end; /* of the data that takes part */

    int64_t round_start, round_end; /* in the data */
    struct share *given, *taken;    /* by rank */
    struct portion *portions;
    int portion_count;
    const struct portion *own;
    struct strides strides;
    struct room packed; /* this round's data, when it is scattered in memory */

    struct room image, coverage, their_strides, their_bytes; /* as an aggregator */
    struct traffic traffic;
    int64_t stopped_at; /* the first offset that could not be moved */
};

static void free_room(struct room *room) {
    if (room->bytes)
        stock_give(room->bytes, room->size);
}

static void *reserve(struct room *room, size_t size) {
    if (!room->bytes || size > room->size) {
        free_room(room);
        *room = (struct room){stock_take(size), size};
    }
    return room->bytes;
}

static struct envelope address(const struct exchange *exchange, int rank, int tag) {
    return (struct envelope){exchange->context, rank, tag};
}

static char *bytes_of(const struct exchange *exchange, const struct portion *portion) {
    const struct buffer *data = &exchange->passage->data;
    return data->type ? exchange->packed.bytes + (portion->position - exchange->round_start)
                      : data->address + portion->position;
}

static void add_portion(struct exchange *exchange, int64_t window_number, int64_t length) {
    int64_t turn = window_number % exchange->aggregators;
    int aggregator = (int)(turn * exchange->context->group->size / exchange->aggregators);
    struct portion *portion = &exchange->portions[exchange->portion_count++];
    *portion = (struct portion){.aggregator = aggregator,
                                .position = exchange->round_end,
                                .first_stride = exchange->strides.count};
    if (aggregator == exchange->context->rank)
        exchange->own = portion;
    const struct view *view = exchange->view;
    int64_t position = exchange->passage->position + portion->position;
    strides_append(&exchange->strides, &view->stream, view->origin, position, length);
    struct piece span = view_span(view, position, length);
    int64_t count = exchange->strides.count - portion->first_stride;
    exchange->given[aggregator] = (struct share){
        .low = span.offset,
        .high = span.offset + span.length,
        .bytes = length,
        .stride_count = count,
        .alignment = coverage_alignment(exchange->strides.items + portion->first_stride, count)};
    exchange->round_end += length;
}

static int64_t next_offset(const struct exchange *exchange) {
    if (exchange->round_end == exchange->end)
        return NO_OFFSET;
    return view_offset(exchange->view, exchange->passage->position + exchange->round_end);
}

/* Divides this rank's data among the windows from this offset's on, and tells everyone. */
static void announce(struct exchange *exchange, int64_t offset) {
    int ranks = exchange->context->group->size;
    int64_t first_window = offset / exchange->window, base = exchange->passage->position;
    memset(exchange->given, 0, ranks * sizeof *exchange->given);
    exchange->strides.count = exchange->portion_count = 0;
    exchange->own = NULL;
    exchange->round_start = exchange->round_end;
    while ((offset = next_offset(exchange)) != NO_OFFSET &&
           offset / exchange->window < first_window + exchange->aggregators) {
        int64_t limit =
            offset + min64(exchange->window - offset % exchange->window, NO_OFFSET - offset);
        int64_t start = base + exchange->round_end;
        add_portion(exchange, offset / exchange->window,
                    view_search(exchange->view, limit, start, base + exchange->end) - start);
    }
    for (int rank = 0; rank < ranks; rank++)
        exchange->given[rank].next = offset;
    struct coll_data given = {.address = exchange->given,
                              .count = sizeof(struct share),
                              .type = datatype_named(DATATYPE_BYTE)};
    struct coll_data taken = given;
    taken.address = exchange->taken;
    coll_alltoall(&given, &taken, exchange->context, COLL_BLOCKING);
}

static void post_portions(struct exchange *exchange) {
    const struct passage *passage = exchange->passage;
    int64_t length = exchange->round_end - exchange->round_start;
    if (passage->data.type)
        reserve(&exchange->packed, length);
    if (passage->data.type && passage->writing)
        buffer_read(&passage->data, exchange->round_start, exchange->packed.bytes, length);
    for (int i = 0; i < exchange->portion_count; i++) {
        struct portion *portion = &exchange->portions[i];
        if (portion == exchange->own)
            continue;
        const struct share *share = &exchange->given[portion->aggregator];
        struct buffer bytes = buffer_of_bytes(bytes_of(exchange, portion), share->bytes);
        struct envelope peer = address(exchange, portion->aggregator, TAG_BYTES);
        msg_isend(buffer_of_bytes(exchange->strides.items + portion->first_stride,
                                  share->stride_count * (int64_t)sizeof(struct stride)),
                  address(exchange, portion->aggregator, TAG_STRIDES), SEND_STANDARD,
                  &portion->strides_sent);
        if (passage->writing)
            msg_isend(bytes, peer, SEND_STANDARD, &portion->bytes_moved);
        else
            portion->bytes_moved = msg_irecv(bytes, peer);
    }
}

static void await_portions(struct exchange *exchange) {
    for (int i = 0; i < exchange->portion_count; i++) {
        struct portion *portion = &exchange->portions[i];
        if (portion == exchange->own)
            continue;
        request_wait(portion->strides_sent);
        request_free(portion->strides_sent);
        request_wait(portion->bytes_moved);
        request_free(portion->bytes_moved);
    }
}

/* Moves one rank's share between it and the image of the window, which starts at this offset. */
static void serve_rank(struct exchange *exchange, int rank, int64_t start,
                       struct coverage *coverage) {
    const struct share *share = &exchange->taken[rank];
    bool writing = exchange->passage->writing, remote = rank != exchange->context->rank;
    int64_t strides_size = share->stride_count * (int64_t)sizeof(struct stride);
    struct stride *strides = remote ? reserve(&exchange->their_strides, strides_size)
                                    : exchange->strides.items + exchange->own->first_stride;
    struct buffer bytes = buffer_of_bytes(remote ? reserve(&exchange->their_bytes, share->bytes)
                                                 : bytes_of(exchange, exchange->own),
                                          share->bytes);
    struct status status;
    if (remote)
        msg_recv(buffer_of_bytes(strides, strides_size), address(exchange, rank, TAG_STRIDES),
                 &status);
    if (remote && writing)
        msg_recv(bytes, address(exchange, rank, TAG_BYTES), &status);
    strides_move(strides, share->stride_count, (char *)((intptr_t)exchange->image.bytes - start),
                 bytes.address, writing ? UNPACKING : PACKING);
    if (writing)
        coverage_add(coverage, strides, share->stride_count);
    else if (remote)
        msg_send(bytes, address(exchange, rank, TAG_BYTES), SEND_STANDARD);
}

static void serve_ranks(struct exchange *exchange, int64_t start, struct coverage *coverage) {
    int ranks = exchange->context->group->size;
    for (int i = 1; i <= ranks; i++) {
        int rank = (exchange->context->rank + i) % ranks;
        if (exchange->taken[rank].bytes)
            serve_rank(exchange, rank, start, coverage);
    }
}

/* Returns how many bytes it moved. After the first shortfall, nothing more is. */
static int64_t move_run(struct exchange *exchange, int64_t start, struct piece run) {
    if (exchange->stopped_at != NO_OFFSET)
        return 0;
    int64_t moved = system_move(&exchange->traffic, exchange->image.bytes + (run.offset - start),
                                run.length, run.offset);
    if (moved < run.length)
        exchange->stopped_at = run.offset + moved;
    return moved;
}

static void write_window(struct exchange *exchange, struct piece range, int64_t alignment) {
    struct coverage coverage =
        coverage_begin(reserve(&exchange->coverage, coverage_room(range.length)), range, alignment);
    serve_ranks(exchange, range.offset, &coverage);
    await_portions(exchange); /* first, so that no other aggregator waits for our request */
    lock_leave();
    for (struct piece run = coverage_next(&coverage, range.offset); run.length;
         run = coverage_next(&coverage, run.offset + run.length))
        move_run(exchange, range.offset, run);
    lock_enter();
}

static void read_window(struct exchange *exchange, struct piece range) {
    lock_leave();
    int64_t got = move_run(exchange, range.offset, range);
    memset(exchange->image.bytes + got, 0, range.length - got);
    lock_enter();
    serve_ranks(exchange, range.offset, NULL);
    await_portions(exchange);
}

/* Returns the offset at which the next round starts. */
static int64_t run_round(struct exchange *exchange, int64_t offset) {
    announce(exchange, offset);
    post_portions(exchange);
    struct share all = {.next = NO_OFFSET, .low = NO_OFFSET};
    for (int rank = 0; rank < exchange->context->group->size; rank++) {
        const struct share *share = &exchange->taken[rank];
        all.next = min64(all.next, share->next);
        all.low = share->bytes ? min64(all.low, share->low) : all.low;
        all.high = max64(all.high, share->high);
        all.alignment |= share->alignment;
    }
    const struct passage *passage = exchange->passage;
    struct piece range = {all.low, max64(all.high - all.low, 0)};
    reserve(&exchange->image, range.length);
    if (!range.length)
        await_portions(exchange);
    else if (passage->writing)
        write_window(exchange, range, all.alignment);
    else
        read_window(exchange, range);
    if (passage->data.type && !passage->writing)
        buffer_write(&passage->data, exchange->round_start, exchange->packed.bytes,
                     exchange->round_end - exchange->round_start);
    return all.next;
}

/* How much of this rank's data lies before an offset. */
static int64_t length_before(const struct passage *passage, int64_t length, int64_t offset) {
    int64_t position = passage->position;
    return view_search(&passage->file->view, offset, position, position + length) - position;
}

/* A rank fails if any of its bytes lie at or after the first that an aggregator could not move. */
static void conclude(struct exchange *exchange) {
    struct passage *passage = exchange->passage;
    struct {
        int64_t negated_stop, fault;
    } most = {-exchange->stopped_at, agree_fault(passage->file, exchange->traffic.fault)};
    agree_on_most(passage->file, &most, sizeof most);
    passage->done = length_before(passage, exchange->end, -most.negated_stop);
    passage->fault = passage->done < exchange->end ? most.fault : 0;
    system_count(&exchange->traffic);
}

/* What the ranks must agree on. Each member is the largest over them. */
struct survey {
    int64_t start, negated_start, end, negated_end; /* offsets, of the ranks that have data */
    int64_t wanted, forced, refused;
    int64_t window, aggregators;
};

static void aggregate(struct passage *passage, const struct survey *survey, int64_t end) {
    struct context *context = passage->file->context;
    size_t ranks = (size_t)context->group->size;
    struct exchange exchange = {
        .passage = passage,
        .context = context,
        .view = &passage->file->view,
        .window = survey->window,
        .aggregators = (int)survey->aggregators,
        .end = end,
        .given = memory_resize(NULL, ranks, sizeof(struct share)),
        .taken = memory_resize(NULL, ranks, sizeof(struct share)),
        .portions = memory_resize(NULL, survey->aggregators, sizeof(struct portion)),
        .traffic = {.fd = passage->file->fd, .writing = passage->writing},
        .stopped_at = NO_OFFSET};
    for (int64_t offset = -survey->negated_start; offset != NO_OFFSET;)
        offset = run_round(&exchange, offset);
    conclude(&exchange);
    struct room *rooms[] = {&exchange.packed, &exchange.image, &exchange.coverage,
                            &exchange.their_strides, &exchange.their_bytes};
    for (size_t i = 0; i < COUNT_OF(rooms); i++)
        free_room(rooms[i]);
    free(exchange.strides.items);
    free(exchange.portions);
    free(exchange.given);
    free(exchange.taken);
}

static bool would_gain(const struct passage *passage, int64_t span) {
    const struct file *file = passage->file;
    int64_t piece = file->view.mean_piece, size = passage->data.size;
    if (span == size)
        return false;
    if (!file->one_host)
        return piece < REMOTE_PIECE;
    if (passage->writing)
        return piece < LOCAL_WRITE_PIECE;
    return piece < LOCAL_READ_PIECE && span / LOCAL_SIEVE_WASTE > size;
}

/* Collective. Usually some offset lies within every rank's span, which the survey has shown. */
static bool interleave(struct file *file, const struct survey *survey, struct piece span) {
    if (survey->start > -survey->negated_start && survey->start < -survey->negated_end)
        return true;
    int64_t spans = min64(span.length, INT64_MAX / file->context->group->size);
    agree_on_sum(file, &spans, sizeof spans);
    return spans > survey->end + survey->negated_start;
}

/* Every call starts with a survey. So a collective read also follows the collective write before
 * it, which programs rely on, though the standard asks them to sync in between. */
void passage_together(struct passage *passage) {
    struct file *file = passage->file;
    const struct hints *hints = &file->hints;
    int64_t size = passage->data.size;
    struct piece span =
        size ? view_span(&file->view, passage->position, size) : (struct piece){NO_OFFSET, 0};
    enum choice choice = passage->writing ? hints->aggregate_writes : hints->aggregate_reads;
    struct survey survey = {.start = size ? span.offset : 0,
                            .negated_start = -span.offset,
                            .end = size ? span.offset + span.length : 0,
                            .negated_end = -(span.offset + span.length),
                            .wanted = would_gain(passage, span.length),
                            .forced = size && choice == CHOICE_ENABLE,
                            .refused = choice == CHOICE_DISABLE || file->atomic ||
                                       !(passage->writing || file->regular) ||
                                       (size && passage->position + size > file->view.ascending),
                            .window = hints->window,
                            .aggregators = hints->aggregators};
    agree_on_most(file, &survey, sizeof survey);
    if (survey.refused || !(survey.forced || (survey.wanted && interleave(file, &survey, span)))) {
        passage_alone(passage);
        return;
    }
    int64_t file_size = 0;
    if (!passage->writing && system_size(file->fd, &file_size) == 0)
        size = length_before(passage, size, file_size);
    aggregate(passage, &survey, size);
}
