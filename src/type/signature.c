/* signature.c - converts between the bytes and the basic elements at the start of a message. */
#include <inttypes.h>

#include "type/basic.h"
#include "type/recipe.h"

enum measure { BYTES, ELEMENTS };

static int64_t measure(const struct datatype *type, enum measure by) {
    return by == BYTES ? type->size : type->basic_count;
}

/* Gives in the other measure an amount that is in this one. The result fits in 64 bits. */
static int64_t convert(const struct datatype *type, int64_t amount, enum measure from) {
    enum measure to = from == BYTES ? ELEMENTS : BYTES;
    int64_t result = 0;
    for (;;) {
        result += amount / measure(type, from) * measure(type, to);
        amount %= measure(type, from);
        if (amount == 0)
            return result;
        if (datatype_is_named(type)) {
            const struct datatype *value = datatype_named(basic_of(type)->value);
            bool half_pair =
                basic_of(type)->family == FAMILY_PAIR && amount == measure(value, from);
            return half_pair ? result + measure(value, to) : DATATYPE_UNDEFINED;
        }
        if (type->basic) {
            type = type->basic;
            continue;
        }
        struct datatype *const *member = type->recipe->call.types;
        if (type->recipe->call.combiner == COMBINER_STRUCT) {
            const int64_t *length = recipe_block_lengths(type->recipe);
            for (; amount >= *length * measure(*member, from); length++, member++) {
                amount -= *length * measure(*member, from);
                result += *length * measure(*member, to);
            }
        }
        type = *member;
    }
}

int64_t datatype_get_count(const struct datatype *type, int64_t bytes) {
    if (type->size == 0)
        return bytes ? DATATYPE_UNDEFINED : 0;
    return bytes % type->size ? DATATYPE_UNDEFINED : bytes / type->size;
}

int64_t datatype_get_elements(const struct datatype *type, int64_t bytes) {
    return type->size ? convert(type, bytes, BYTES) : datatype_get_count(type, bytes);
}

enum error datatype_bytes_of_elements(const struct datatype *type, int64_t elements,
                                      int64_t *bytes) {
    *bytes = 0;
    if (elements < 0)
        return error_set(ERROR_COUNT, NULL, "count is %" PRId64 ", which is negative", elements);
    if (type->size == 0)
        return ERROR_NONE;
    int64_t rest = convert(type, elements % type->basic_count, ELEMENTS);
    if (elements / type->basic_count > (INT64_MAX - rest) / type->size)
        return error_set(ERROR_COUNT, NULL,
                         "the size of %" PRId64 " basic elements does not fit in 64 bits",
                         elements);
    *bytes = elements / type->basic_count * type->size + rest;
    return ERROR_NONE;
}
