/* buffer.h - the one descriptor of a user's data. It presents count elements of a datatype as a
 * stream of packed bytes, any part of which can be read or written at any time. No byte outside
 * the type map is ever touched. A buffer is a value. It holds no reference to its datatype.
 * These calls change no shared state, so they need no lock. */
#pragma once

#include <string.h>

#include "type/datatype.h"

struct buffer {
    char *address;
    struct datatype *type; /* NULL: the stream is simply the size bytes at address */
    int64_t size;          /* of the stream */
};

static inline struct buffer buffer_of_bytes(const void *address, int64_t size) {
    return (struct buffer){.address = (char *)address, .size = size};
}

/* type is committed. address may be NULL, for a datatype of absolute addresses. */
static inline struct buffer buffer_of(const void *address, int64_t count, struct datatype *type) {
    if (likely(type->dense) || (count <= 1 && type->contiguous))
        return buffer_of_bytes((char *)((intptr_t)address + type->true_lower_bound),
                               count * type->size);
    return (struct buffer){.address = (char *)address, .type = type, .size = count * type->size};
}

void buffer_read_typed(const struct buffer *buffer, int64_t position, void *out, int64_t length);
void buffer_write_typed(const struct buffer *buffer, int64_t position, const void *in,
                        int64_t length);

/* Copy length bytes out of, or into, the stream from position on. The range lies within it. */
static inline void buffer_read(const struct buffer *buffer, int64_t position, void *out,
                               int64_t length) {
    if (unlikely(buffer->type))
        buffer_read_typed(buffer, position, out, length);
    else if (length)
        memcpy(out, buffer->address + position, length);
}

static inline void buffer_write(const struct buffer *buffer, int64_t position, const void *in,
                                int64_t length) {
    if (unlikely(buffer->type))
        buffer_write_typed(buffer, position, in, length);
    else if (length)
        memcpy(buffer->address + position, in, length);
}

/* Copies the first length bytes of one stream into another. */
void buffer_copy(const struct buffer *to, const struct buffer *from, int64_t length);

/* Lists the pieces that make up length bytes of the stream from position on, each as long as it
 * can be, and stops early after capacity of them. Returns their number. Offsets count from
 * buffer->address, which need not be the address given to buffer_of. Memory is not touched, so a
 * buffer at NULL can describe a file view, or a window of another process. */
int buffer_pieces(const struct buffer *buffer, int64_t position, int64_t length,
                  struct piece *pieces, int capacity);
