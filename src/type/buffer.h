/* buffer.h - the one descriptor of a user's data. It presents count elements of a datatype as a
 * stream of packed bytes, any part of which can be read or written at any time.
 * A buffer is a value. It holds no reference to its datatype. */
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
    if (likely(type->dense))
        return buffer_of_bytes((char *)((intptr_t)address + type->true_lower_bound),
                               count * type->size);
    return (struct buffer){.address = (char *)address, .type = type, .size = count * type->size};
}

/* Copy length bytes out of, or into, the stream from position on. The range lies within it. */
void buffer_read(const struct buffer *buffer, int64_t position, void *out, int64_t length);
void buffer_write(const struct buffer *buffer, int64_t position, const void *in, int64_t length);

/* Copies the first length bytes of one stream into another. */
void buffer_copy(const struct buffer *to, const struct buffer *from, int64_t length);
