#include "type/device.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/numbers.h"

enum {
    PIECES_AT_ONCE = 256,
    SHORTEST_STEP = 128 << 10, /* below this, overlapping the two copies gains nothing */
};

struct datatype *device_bytes;

static struct datatype *make_twin(struct datatype *type) {
    if (!type->twin) {
        struct datatype *twin = memory_duplicate(type, sizeof *type);
        twin->dense = twin->contiguous = false;
        twin->original = type;
        type->twin = twin;
    }
    return type->twin;
}

struct datatype *device_twin(struct datatype *type) {
    if (!device_bytes)
        device_bytes = make_twin(datatype_named(DATATYPE_BYTE));
    return type->original ? type : make_twin(type);
}

static const void *first_byte(const void *address, const struct datatype *type) {
    return (const void *)((intptr_t)address + (type ? type->layout.offset : 0));
}

struct datatype *device_locate_slowly(const void *address, struct datatype *type) {
    return type->size && gpu_holds(first_byte(address, type)) ? device_twin(type) : type;
}

void device_locate_buffer_slowly(struct buffer *buffer) {
    /* An empty buffer asks too, which ends the detours of a program that has no driver. */
    if (gpu_holds(first_byte(buffer->address, buffer->type)) && buffer->size)
        buffer->type = device_twin(buffer->type ? buffer->type : datatype_named(DATATYPE_BYTE));
}

bool device_find(const struct buffer *buffer, struct gpu_place *place) {
    return buffer_is_on_device(buffer) &&
           gpu_find(first_byte(buffer->address, buffer->type), place);
}

/* Makes a piece the next of some rows, if it continues them. */
static bool extend(struct gpu_rows *rows, const char *address, int64_t length) {
    if (!rows->count || length != rows->width)
        return false;
    if (rows->count == 1)
        rows->from_pitch = address - rows->from;
    else if (address != rows->from + rows->count * rows->from_pitch)
        return false;
    rows->count++;
    return true;
}

/* rows are given as for packing. */
static void add_rows(struct gpu_batch *batch, struct gpu_rows rows, enum direction direction) {
    if (direction == UNPACKING)
        rows = (struct gpu_rows){.to = (char *)rows.from,
                                 .from = rows.to,
                                 .width = rows.width,
                                 .count = rows.count,
                                 .to_pitch = rows.from_pitch,
                                 .from_pitch = rows.to_pitch};
    gpu_copy_rows(batch, &rows);
}

/* The driver would take an address past an allocation for the host's, and crash on it. */
static void check_last_byte(const struct buffer *buffer, int64_t position) {
    struct piece last = {0};
    struct gpu_place place;
    buffer_pieces(buffer, position, 1, &last, 1);
    if (!gpu_find((char *)((intptr_t)buffer->address + last.offset), &place))
        error_fatal("check that the count and datatype fit the allocation",
                    "the buffer at %p starts in device memory, but byte %" PRId64
                    " of its data lies outside",
                    (void *)buffer->address, position);
}

void device_enqueue(struct gpu_batch *batch, const struct buffer *buffer, int64_t position,
                    char *packed, int64_t length, enum direction direction) {
    struct buffer plain = buffer_as_on_host(buffer);
    struct piece pieces[PIECES_AT_ONCE];
    struct gpu_rows rows = {0};
    check_last_byte(&plain, position + length - 1);
    for (int64_t done = 0; done < length;) {
        int count = buffer_pieces(&plain, position + done, length - done, pieces, PIECES_AT_ONCE);
        for (int i = 0; i < count; done += pieces[i++].length) {
            const char *address = (char *)((intptr_t)plain.address + pieces[i].offset);
            if (extend(&rows, address, pieces[i].length))
                continue;
            add_rows(batch, rows, direction);
            rows = (struct gpu_rows){packed + done, address, pieces[i].length, .count = 1,
                                     .to_pitch = pieces[i].length};
        }
    }
    add_rows(batch, rows, direction);
}

void device_move_now(const struct gpu_place *place, const struct buffer *buffer, char *packed,
                     int64_t length, enum direction direction) {
    struct gpu_batch *batch = gpu_begin(place, GPU_AWAITED);
    device_enqueue(batch, buffer, 0, packed, length, direction);
    gpu_submit(batch);
    gpu_await(batch);
    gpu_release(batch);
}

/* A step of device_move that the device is working on. */
struct step {
    struct gpu_batch *batch;
    char *packed;
    int64_t length;
};

static void end_step(struct step step, enum direction direction) {
    if (!step.batch)
        return;
    gpu_await(step.batch);
    if (direction == PACKING)
        memcpy(step.packed, gpu_room(step.batch), (size_t)step.length);
    gpu_release(step.batch);
}

/* The CPU copies one room while the device copies another. */
void device_move(const struct buffer *buffer, int64_t position, char *packed, int64_t length,
                 enum direction direction) {
    struct gpu_place place;
    if (!length)
        return;
    if (!device_find(buffer, &place)) {
        struct buffer plain = buffer_as_on_host(buffer);
        if (direction == PACKING)
            buffer_read(&plain, position, packed, length);
        else
            buffer_write(&plain, position, packed, length);
        return;
    }
    int64_t longest = min64(GPU_ROOM, max64(SHORTEST_STEP, round_up(length / 4, SHORTEST_STEP)));
    struct step last = {0};
    for (int64_t done = 0; done < length; done += longest) {
        struct step step = {gpu_begin(&place, GPU_AWAITED), packed + done,
                            min64(longest, length - done)};
        char *room = gpu_room(step.batch);
        if (direction == UNPACKING)
            memcpy(room, step.packed, (size_t)step.length);
        device_enqueue(step.batch, buffer, position + done, room, step.length, direction);
        gpu_submit(step.batch);
        end_step(last, direction);
        last = step;
    }
    end_step(last, direction);
}

static bool copy_on_device(const struct buffer *to, const struct buffer *from, int64_t length) {
    struct gpu_place there, here;
    if (!device_find(to, &there) || !device_find(from, &here))
        return false;
    if (buffer_is_device_run(from) && device_reaches(to, &there, &here))
        device_move_now(&there, to, from->address, length, UNPACKING);
    else if (buffer_is_device_run(to) && device_reaches(from, &here, &there))
        device_move_now(&here, from, to->address, length, PACKING);
    else
        return false;
    return true;
}

void device_copy(const struct buffer *to, const struct buffer *from, int64_t length) {
    if (!length || copy_on_device(to, from, length))
        return;
    char *stage = memory_allocate((size_t)min64(length, DEVICE_STEP));
    for (int64_t done = 0; done < length; done += DEVICE_STEP) {
        int64_t step = min64(DEVICE_STEP, length - done);
        buffer_read(from, done, stage, step);
        buffer_write(to, done, stage, step);
    }
    free(stage);
}
