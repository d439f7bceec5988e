#include "type/external.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "type/basic.h"
#include "type/buffer.h"
#include "type/recipe.h"

enum { STAGE = 4096 };

struct conversion {
    struct buffer buffer;
    int64_t position;
    char *external;
    enum direction direction;
};

/* Where the byte of this significance lies in a number in memory. */
static int native_byte(int significance, int size) {
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? significance : size - 1 - significance;
}

static void encode(const struct basic *basic, const char *native, char *external) {
    quad widened = 0;
    if (basic->format == FORMAT_LONG_DOUBLE) {
        long double value = 0;
        memcpy(&value, native, sizeof value);
        widened = value;
        native = (const char *)&widened;
    }
    int size = format_size(basic->format);
    for (int i = 0; i < basic->external_size; i++)
        external[basic->external_size - 1 - i] = native[native_byte(i, size)];
}

static void decode(const struct basic *basic, const char *external, char *native) {
    int size = format_size(basic->format);
    bool negative = basic->format <= FORMAT_INT128 && (external[0] & 0x80);
    memset(native, negative ? 0xff : 0, size);
    for (int i = 0; i < basic->external_size; i++)
        native[native_byte(i, size)] = external[basic->external_size - 1 - i];
    if (basic->format == FORMAT_LONG_DOUBLE) {
        quad value = 0;
        memcpy(&value, native, sizeof value);
        store_long_double(native, (long double)value);
    }
}

/* Converts the next length bytes of the stream, which are all numbers of one basic type. */
static NOINLINE void convert_numbers(struct conversion *conversion, const struct basic *basic,
                                     int64_t length) {
    char stage[STAGE];
    int size = format_size(basic->format);
    while (length) {
        int64_t step = min64(length, STAGE);
        if (conversion->direction == PACKING)
            buffer_read(&conversion->buffer, conversion->position, stage, step);
        for (int64_t done = 0; done < step; done += size) {
            if (conversion->direction == PACKING)
                encode(basic, stage + done, conversion->external);
            else
                decode(basic, conversion->external, stage + done);
            conversion->external += basic->external_size;
        }
        if (conversion->direction == UNPACKING)
            buffer_write(&conversion->buffer, conversion->position, stage, step);
        conversion->position += step;
        length -= step;
    }
}

/* Converts the next length bytes of the stream, which are whole elements of type. */
static void convert(struct conversion *conversion, const struct datatype *type, int64_t length) {
    if (length == 0)
        return;
    if (type->basic && basic_of(type->basic)->family != FAMILY_PAIR) {
        convert_numbers(conversion, basic_of(type->basic), length);
    } else if (type->basic) {
        const struct datatype *value = datatype_named(basic_of(type->basic)->value);
        const struct datatype *index = datatype_named(basic_of(type->basic)->index);
        for (; length; length -= type->basic->size) {
            convert_numbers(conversion, basic_of(value), value->size);
            convert_numbers(conversion, basic_of(index), index->size);
        }
    } else if (type->recipe->call.combiner == COMBINER_STRUCT) {
        const struct call *call = &type->recipe->call;
        const int64_t *lengths = recipe_block_lengths(type->recipe);
        for (; length; length -= type->size)
            for (int64_t i = 0; i < call->type_count; i++)
                convert(conversion, call->types[i], lengths[i] * call->types[i]->size);
    } else {
        convert(conversion, type->recipe->call.types[0], length);
    }
}

void external_move(const void *address, int64_t count, struct datatype *type, char *external,
                   enum direction direction) {
    struct buffer data = buffer_of(address, count, type);
    /* Numbers are converted a few at a time, which is no way to reach a device. */
    char *stage = type->original && data.size ? memory_allocate((size_t)data.size) : NULL;
    struct conversion conversion = {stage ? buffer_of_bytes(stage, data.size) : data, 0, external,
                                    direction};
    if (stage && direction == PACKING)
        buffer_read(&data, 0, stage, data.size);
    convert(&conversion, type, data.size);
    if (stage && direction == UNPACKING)
        buffer_write(&data, 0, stage, data.size);
    free(stage);
}
