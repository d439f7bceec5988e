#include "type/buffer.h"

#include "base/numbers.h"

enum { STAGE = 8192 }; /* small enough to stay in the first-level cache between its two copies */

/* A range within the first element needs no loop around it. */
static const struct layout *layout_for(const struct datatype *type, int64_t end) {
    return end <= type->size ? &type->layout : &type->stream;
}

NOINLINE void buffer_read_typed(const struct buffer *buffer, int64_t position, void *out,
                                int64_t length) {
    layout_move(layout_for(buffer->type, position + length), buffer->address, position, out, length,
                PACKING);
}

NOINLINE void buffer_write_typed(const struct buffer *buffer, int64_t position, const void *in,
                                 int64_t length) {
    layout_move(layout_for(buffer->type, position + length), buffer->address, position, (char *)in,
                length, UNPACKING);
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
    else
        copy_staged(to, from, length);
}

int buffer_pieces(const struct buffer *buffer, int64_t position, int64_t length,
                  struct piece *pieces, int capacity) {
    struct layout bytes = {.size = buffer->size};
    return layout_pieces(buffer->type ? &buffer->type->stream : &bytes, position, length, pieces,
                         capacity);
}
