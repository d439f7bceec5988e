#include "type/buffer.h"

#include "base/numbers.h"
#include "type/device.h"

enum { STAGE = 8192 }; /* small enough to stay in the first-level cache between its two copies */

/* A range within the first element needs no loop around it. */
static const struct layout *layout_for(const struct datatype *type, int64_t end) {
    return end <= type->size ? &type->layout : &type->stream;
}

static inline void move(const struct buffer *buffer, int64_t position, char *packed, int64_t length,
                        enum direction direction) {
    if (buffer_is_on_device(buffer))
        device_move(buffer, position, packed, length, direction);
    else
        layout_move(layout_for(buffer->type, position + length), buffer->address, position, packed,
                    length, direction);
}

NOINLINE void buffer_read_typed(const struct buffer *buffer, int64_t position, void *out,
                                int64_t length) {
    move(buffer, position, out, length, PACKING);
}

NOINLINE void buffer_write_typed(const struct buffer *buffer, int64_t position, const void *in,
                                 int64_t length) {
    move(buffer, position, (char *)in, length, UNPACKING);
}

static NOINLINE void copy_staged(const struct buffer *to, const struct buffer *from,
                                 int64_t length) {
    _Alignas(CACHE_LINE) char stage[STAGE];
    for (int64_t done = 0; done < length; done += STAGE) {
        int64_t step = min64(STAGE, length - done);
        buffer_read_typed(from, done, stage, step);
        buffer_write_typed(to, done, stage, step);
    }
}

NOINLINE void buffer_copy(const struct buffer *to, const struct buffer *from, int64_t length) {
    if (!from->type)
        buffer_write(to, 0, from->address, length);
    else if (!to->type)
        buffer_read_typed(from, 0, to->address, length);
    else if (buffer_is_on_device(to) || buffer_is_on_device(from))
        device_copy(to, from, length);
    else
        copy_staged(to, from, length);
}

int buffer_pieces(const struct buffer *buffer, int64_t position, int64_t length,
                  struct piece *pieces, int capacity) {
    struct layout bytes = {.size = buffer->size};
    const struct datatype *type = buffer_as_on_host(buffer).type;
    return layout_pieces(type ? &type->stream : &bytes, position, length, pieces, capacity);
}
