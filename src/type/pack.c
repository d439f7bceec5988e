#include "type/pack.h"

#include <inttypes.h>

#include "base/memory.h"
#include "type/device.h"
#include "type/external.h"

static enum error multiply(int64_t count, int64_t element_size, int64_t *size) {
    if (likely(!__builtin_mul_overflow(count, element_size, size)))
        return ERROR_NONE;
    return error_set(ERROR_COUNT, NULL,
                     "the size of %" PRId64 " elements of %" PRId64
                     " bytes does not fit in 64 bits",
                     count, element_size);
}

/* Finds the start of count elements in a packed buffer, and moves position past them. */
static enum error claim(int64_t size, int64_t *position, int64_t count, int64_t element_size,
                        enum direction direction, int64_t *start) {
    int64_t length = 0;
    if (multiply(count, element_size, &length))
        return ERROR_COUNT;
    if (unlikely(*position < 0 || *position > size))
        return error_set(ERROR_ARG, "set position to 0 before the first call",
                         "position is %" PRId64 ", outside the packed buffer of %" PRId64 " bytes",
                         *position, size);
    if (unlikely(length > size - *position))
        return error_set(ERROR_TRUNCATE,
                         direction == PACKING
                             ? "make the buffer larger; the matching _size call says how large"
                             : "unpack the same counts and datatypes that were packed",
                         "the data takes %" PRId64 " bytes, but the packed buffer has %" PRId64
                         " left after position %" PRId64,
                         length, size - *position, *position);
    *start = *position;
    *position += length;
    return ERROR_NONE;
}

enum error pack_size(int64_t count, const struct datatype *type, int64_t *size) {
    return multiply(count, type->size, size);
}

static inline void move(struct buffer data, const char *packed, enum direction direction) {
    struct buffer bytes = buffer_of_bytes(packed, data.size);
    device_locate_buffer(&data);
    device_locate_buffer(&bytes);
    if (unlikely(bytes.type))
        buffer_copy(direction == PACKING ? &bytes : &data, direction == PACKING ? &data : &bytes,
                    data.size);
    else if (direction == PACKING)
        buffer_read(&data, 0, bytes.address, data.size);
    else
        buffer_write(&data, 0, packed, data.size);
}

enum error pack(const void *in, int64_t count, struct datatype *type, void *out, int64_t out_size,
                int64_t *position) {
    int64_t start = 0;
    enum error error = claim(out_size, position, count, type->size, PACKING, &start);
    if (error)
        return error;
    move(buffer_of(in, count, type), (char *)out + start, PACKING);
    return ERROR_NONE;
}

enum error unpack(const void *in, int64_t in_size, int64_t *position, void *out, int64_t count,
                  struct datatype *type) {
    int64_t start = 0;
    enum error error = claim(in_size, position, count, type->size, UNPACKING, &start);
    if (error)
        return error;
    move(buffer_of(out, count, type), (const char *)in + start, UNPACKING);
    return ERROR_NONE;
}

static enum error check_representation(const char *representation) {
    if (strcmp(representation, "external32") == 0)
        return ERROR_NONE;
    return error_set(ERROR_UNSUPPORTED_DATAREP, "pass \"external32\"", "datarep is \"%s\"",
                     representation);
}

enum error pack_external_size(const char *representation, int64_t count,
                              const struct datatype *type, int64_t *size) {
    enum error error = check_representation(representation);
    return error ? error : multiply(count, type->external_size, size);
}

static enum error move_external(const char *representation, const void *address, int64_t count,
                                struct datatype *type, const void *packed, int64_t size,
                                int64_t *position, enum direction direction) {
    int64_t start = 0;
    enum error error = check_representation(representation);
    if (!error)
        error = claim(size, position, count, type->external_size, direction, &start);
    if (error)
        return error;
    struct buffer bytes = buffer_of_bytes((const char *)packed + start, *position - start);
    device_locate_buffer(&bytes);
    char *stage = bytes.type ? memory_allocate((size_t)bytes.size) : NULL;
    if (stage && direction == UNPACKING)
        buffer_read(&bytes, 0, stage, bytes.size);
    external_move(address, count, device_locate(address, type), stage ? stage : bytes.address,
                  direction);
    if (stage && direction == PACKING)
        buffer_write(&bytes, 0, stage, bytes.size);
    free(stage);
    return ERROR_NONE;
}

enum error pack_external(const char *representation, const void *in, int64_t count,
                         struct datatype *type, void *out, int64_t out_size, int64_t *position) {
    return move_external(representation, in, count, type, out, out_size, position, PACKING);
}

enum error unpack_external(const char *representation, const void *in, int64_t in_size,
                           int64_t *position, void *out, int64_t count, struct datatype *type) {
    return move_external(representation, out, count, type, in, in_size, position, UNPACKING);
}
