#include "type/digest.h"

#include "type/basic.h"
#include "type/recipe.h"

#define BASE UINT64_C(0x9e3779b97f4a7c13)
#define EMPTY ((struct digest){.scale = 1})

static struct digest join(struct digest first, struct digest second) {
    return (struct digest){first.hash * second.scale + second.hash, first.scale * second.scale,
                           first.size + second.size, first.untyped || second.untyped};
}

struct digest digest_repeat(struct digest digest, int64_t count) {
    struct digest result = EMPTY;
    for (; count; count /= 2) {
        if (count % 2)
            result = join(result, digest);
        if (count > 1)
            digest = join(digest, digest);
    }
    return result;
}

bool digest_is_single(struct digest digest) {
    return digest.scale == BASE;
}

static struct digest digest_of_named(const struct datatype *type) {
    const struct basic *basic = basic_of(type);
    if (basic->family == FAMILY_PAIR)
        return join(digest_of(datatype_named(basic->value)),
                    digest_of(datatype_named(basic->index)));
    bool untyped = type->object.number == DATATYPE_BYTE || type->object.number == DATATYPE_PACKED;
    struct digest number = {basic->format, BASE, format_size(basic->format), untyped};
    return digest_repeat(number, type->size / number.size);
}

struct digest digest_of(const struct datatype *type) {
    if (!type->size)
        return EMPTY;
    if (datatype_is_named(type))
        return digest_of_named(type);
    if (type->basic)
        return digest_repeat(digest_of(type->basic), type->size / type->basic->size);
    const struct call *call = &type->recipe->call;
    if (call->combiner != COMBINER_STRUCT)
        return digest_repeat(digest_of(call->types[0]), type->size / call->types[0]->size);
    struct digest result = EMPTY;
    for (int64_t i = 0; i < call->type_count; i++)
        result = join(result, digest_repeat(digest_of(call->types[i]),
                                            recipe_block_lengths(type->recipe)[i]));
    return result;
}
