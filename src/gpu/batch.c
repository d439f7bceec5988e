#include "gpu/batch.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "gpu/driver.h"
#include "gpu/gather.h"
#include "gpu/lane.h"

/* Asking for a copy takes microseconds. What is too small to be worth one goes to the kernel. */
enum {
    WIDTH_WORTH_A_COPY = 64 << 10,
    ROWS_WORTH_A_COPY = 128,
    FREE_COPIES = 4, /* of any size, in each batch */
    LONGEST_PIECE = 1 << 10,
    TABLE_CAPACITY = GPU_ROOM / sizeof(struct gather_piece),
};

struct gpu_batch {
    struct spare spare;
    struct lane *lane;
    void *stream, *event;
    char *room;
    struct gather_piece *table; /* a room too */
    unsigned piece_count;
    int64_t copy_count;
};

struct gpu_batch *gpu_begin(const struct gpu_place *place, enum gpu_queue queue) {
    struct lane *lane = lane_of(place->context);
    struct gpu_batch *batch = lane_take_spare(&lane->batches);
    if (!batch) {
        batch = memory_allocate(sizeof *batch);
        driver_enter(lane->context);
        driver_check(driver.create_event(&batch->event, DRIVER_EVENT_WITHOUT_TIMING),
                     "create an event");
        driver_leave();
    }
    *batch =
        (struct gpu_batch){.lane = lane, .stream = lane->streams[queue], .event = batch->event};
    return batch;
}

char *gpu_room(struct gpu_batch *batch) {
    if (!batch->room)
        batch->room = lane_take_room(batch->lane);
    return batch->room;
}

/* How much of a run lies in its first allocation, if another follows at once; else all of it. */
static int64_t up_to_seam(const char *address, int64_t length) {
    struct gpu_place place, next;
    if (!gpu_find(address, &place) || !gpu_find(place.base + place.size, &next))
        return length;
    return min64(length, gpu_bytes_left(&place, address));
}

/* The driver refuses a run that leads from one allocation into the next, as a datatype's may. */
static void copy_run(void *stream, char *to, const char *from, int64_t length) {
    int error = driver.copy(to, from, (size_t)length, stream);
    int64_t first = error == DRIVER_INVALID_VALUE ? up_to_seam(to, up_to_seam(from, length)) : 0;
    if (first <= 0 || first == length) {
        driver_check(error, "copy a buffer");
        return;
    }
    copy_run(stream, to, from, first);
    copy_run(stream, to + first, from + first, length - first);
}

void gpu_copy(struct gpu_batch *batch, char *to, const char *from, int64_t length) {
    driver_enter(batch->lane->context);
    copy_run(batch->stream, to, from, length);
    driver_leave();
    batch->copy_count++;
}

/* The driver has limits on pitches, and is the one to know them. */
static bool try_rows(struct gpu_batch *batch, const struct gpu_rows *rows) {
    if (rows->to_pitch < rows->width || rows->from_pitch < rows->width)
        return false;
    struct driver_rows request = {
        .from = {.memory_type = DRIVER_MEMORY_UNIFIED,
                 .address = rows->from,
                 .pitch = (size_t)rows->from_pitch},
        .to = {.memory_type = DRIVER_MEMORY_UNIFIED,
               .address = rows->to,
               .pitch = (size_t)rows->to_pitch},
        .width = (size_t)rows->width,
        .height = (size_t)rows->count,
    };
    driver_enter(batch->lane->context);
    int error = driver.copy_rows(&request, batch->stream);
    driver_leave();
    if (error != DRIVER_INVALID_VALUE)
        driver_check(error, "copy a strided buffer");
    batch->copy_count++;
    return !error;
}

void gpu_launch(struct gpu_batch *batch, void *kernel, int64_t blocks, unsigned threads,
                void **arguments) {
    driver_enter(batch->lane->context);
    driver_check(driver.launch(kernel, (unsigned)blocks, 1, 1, threads, 1, 1, 0, batch->stream,
                               arguments, NULL),
                 "launch a kernel");
    driver_leave();
}

static void *gatherer_of(struct lane *lane) {
    return lane_compile(lane, &lane->gatherer, GATHER_SOURCE, GATHER_NAME);
}

static void launch_table(struct gpu_batch *batch) {
    void *arguments[] = {&batch->table, &batch->piece_count};
    gpu_launch(batch, gatherer_of(batch->lane), divide_up(batch->piece_count, GATHER_BLOCK_PIECES),
               GATHER_BLOCK_THREADS, arguments);
    batch->piece_count = 0;
}

static void list_piece(struct gpu_batch *batch, struct gather_piece piece) {
    if (!batch->table)
        batch->table = lane_take_room(batch->lane);
    if (batch->piece_count == TABLE_CAPACITY) {
        gpu_submit(batch);
        gpu_await(batch);
    }
    batch->table[batch->piece_count++] = piece;
}

static void copy_row(struct gpu_batch *batch, char *to, const char *from, int64_t width) {
    if (width >= WIDTH_WORTH_A_COPY || batch->copy_count < FREE_COPIES ||
        (!batch->table && !gatherer_of(batch->lane))) {
        gpu_copy(batch, to, from, width);
        return;
    }
    for (int64_t done = 0; done < width; done += LONGEST_PIECE)
        list_piece(batch, (struct gather_piece){to + done, from + done,
                                                (uint64_t)min64(LONGEST_PIECE, width - done)});
}

void gpu_copy_rows(struct gpu_batch *batch, const struct gpu_rows *rows) {
    bool is_worth_a_copy = batch->copy_count < FREE_COPIES || rows->count >= ROWS_WORTH_A_COPY ||
                           rows->count * rows->width >= WIDTH_WORTH_A_COPY;
    if (rows->count > 1 && is_worth_a_copy && try_rows(batch, rows))
        return;
    for (int64_t i = 0; i < rows->count; i++)
        copy_row(batch, rows->to + i * rows->to_pitch, rows->from + i * rows->from_pitch,
                 rows->width);
}

void gpu_submit(struct gpu_batch *batch) {
    if (batch->piece_count)
        launch_table(batch);
    driver_enter(batch->lane->context);
    driver_check(driver.record_event(batch->event, batch->stream), "record an event");
    driver_leave();
}

static bool has_ended(struct gpu_batch *batch, int (*ask)(void *event)) {
    driver_enter(batch->lane->context);
    int error = ask(batch->event);
    driver_leave();
    if (error != DRIVER_NOT_READY)
        driver_check(error, "complete the copy of a buffer");
    return !error;
}

bool gpu_is_done(struct gpu_batch *batch) {
    return has_ended(batch, driver.query_event);
}

void gpu_await(struct gpu_batch *batch) {
    has_ended(batch, driver.await_event);
}

void gpu_release(struct gpu_batch *batch) {
    struct lane *lane = batch->lane;
    if (batch->room)
        lane_give_spare(&lane->rooms, batch->room);
    if (batch->table)
        lane_give_spare(&lane->rooms, batch->table);
    lane_give_spare(&lane->batches, batch);
}
