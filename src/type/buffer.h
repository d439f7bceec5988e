/* buffer.h - the one descriptor of a user's data. It presents count elements of a datatype as a
 * stream of packed bytes, any part of which can be read or written at any time. No byte outside
 * the type map is ever touched. A buffer is a value. It holds no reference to its datatype.
 * Only a buffer without a datatype may be touched directly: one with a datatype may be in device
 * memory (device.h). These calls need no lock. */
#pragma once

#include <string.h>

#include "type/datatype.h"

struct buffer {
    char *address;
    struct datatype *type; /* NULL: the stream is simply the size bytes at address, on the host */
    int64_t size;          /* of the stream */
};

static inline struct buffer buffer_of_bytes(const void *address, int64_t size) {
    return (struct buffer){.address = (char *)address, .size = size};
}

/* The datatype of every buffer that is one run of device memory. NULL until there has been one. */
extern struct datatype *device_bytes;

static inline bool buffer_is_on_device(const struct buffer *buffer) {
    return unlikely(buffer->type && buffer->type->original);
}

static inline bool buffer_is_device_run(const struct buffer *buffer) {
    return unlikely(buffer->type && buffer->type == device_bytes);
}

/* The same addresses, with nothing to say that they are a device's. */
static inline struct buffer buffer_as_on_host(const struct buffer *buffer) {
    bool is_run = !buffer->type || buffer->type == device_bytes;
    return (struct buffer){buffer->address, is_run ? NULL : datatype_original(buffer->type),
                           buffer->size};
}

static inline bool datatype_is_run(const struct datatype *type, int64_t count) {
    return likely(type->dense) || (count <= 1 && type->contiguous);
}

/* type is committed. address may be NULL, for a datatype of absolute addresses. */
static inline struct buffer buffer_of(const void *address, int64_t count, struct datatype *type) {
    char *start = (char *)((intptr_t)address + type->true_lower_bound);
    if (datatype_is_run(type, count))
        return buffer_of_bytes(start, count * type->size);
    if (unlikely(type->original) && datatype_is_run(type->original, count))
        return (struct buffer){start, device_bytes, count * type->size};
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
