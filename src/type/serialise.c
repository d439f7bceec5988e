/* serialise.c - a datatype as a list of 64-bit words, for another process of the same job. The
 * reader compiles the layout afresh, since its CPU may have other kernels. */
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "type/basic.h"
#include "type/node.h"
#include "type/shape.h"

/* A layout is its offset, then one of these tags, then what the comment says. */
enum tag {
    TAG_RUN,  /* length */
    TAG_LOOP, /* count, stride, body */
    TAG_LIST, /* count, and as many layouts */
};

enum { NO_BASIC = -1, DEEPEST_NESTING = 2000 /* bounds the reader's stack */ };

struct words {
    char *bytes; /* NULL while the writer only measures */
    int64_t position, length;
    int depth;
    bool damaged;
};

static void put(struct words *words, int64_t word) {
    if (words->bytes)
        memcpy(words->bytes + words->position, &word, sizeof word);
    words->position += sizeof word;
}

static int64_t take(struct words *words) {
    int64_t word = 0;
    words->damaged |= words->length - words->position < (int64_t)sizeof word;
    if (!words->damaged) {
        memcpy(&word, words->bytes + words->position, sizeof word);
        words->position += sizeof word;
    }
    return word;
}

static void put_layout(struct words *words, struct layout layout) {
    const struct layout_node *node = layout.node;
    put(words, layout.offset);
    if (!node) {
        put(words, TAG_RUN);
        put(words, layout.size);
    } else if (node->kind == NODE_LOOP) {
        put(words, TAG_LOOP);
        put(words, node->count);
        put(words, node->stride);
        put_layout(words, node->body);
    } else {
        put(words, TAG_LIST);
        put(words, node->count);
        for (int64_t i = 0; i < node->count; i++)
            put_layout(words, node_child(node, i));
    }
}

/* Going through a shape recovers the size and true bounds, and catches overflow. */
static void take_layout(struct words *words, struct shape *shape, wide origin) {
    wide offset = origin + take(words);
    int64_t tag = take(words);
    int64_t count = take(words);
    if (++words->depth > DEEPEST_NESTING || count < 0 || tag < TAG_RUN || tag > TAG_LIST) {
        words->damaged = true;
    } else if (tag == TAG_RUN) {
        shape_add(shape, offset, count, 1, datatype_named(DATATYPE_BYTE));
    } else if (tag == TAG_LOOP) {
        int64_t stride = take(words);
        struct shape body = {0};
        take_layout(words, &body, 0);
        shape_add_shape(shape, offset, count, stride, &body);
    } else {
        for (int64_t i = 0; i < count && !words->damaged; i++)
            take_layout(words, shape, offset);
    }
    words->depth--;
}

static void put_type(struct words *words, const struct datatype *type) {
    put(words, type->basic ? (int64_t)type->basic->object.number : NO_BASIC);
    put(words, type->lower_bound);
    put(words, type->extent);
    put_layout(words, type->layout);
}

void *datatype_serialise(const struct datatype *type, int64_t *length) {
    struct words words = {0};
    put_type(&words, type);
    *length = words.position;
    words = (struct words){.bytes = memory_allocate(*length)};
    put_type(&words, type);
    return words.bytes;
}

enum error datatype_deserialise(const void *bytes, int64_t length, struct datatype **result) {
    struct words words = {.bytes = (char *)bytes, .length = length};
    int64_t basic = take(&words);
    int64_t lower_bound = take(&words);
    int64_t extent = take(&words);
    struct shape shape = {0};
    take_layout(&words, &shape, 0);
    shape_resize(&shape, lower_bound, extent);
    shape_finish(&shape);
    if (words.damaged || words.position != length || shape.overflowed || basic < NO_BASIC ||
        basic >= DATATYPE_NAMED_COUNT) {
        layout_release(shape.draft.layout);
        return error_set(
            ERROR_INTERN, "nest fewer datatypes, and run one version of Muster on every host",
            "%" PRId64 " bytes describe no datatype of up to %d levels", length, DEEPEST_NESTING);
    }
    shape.draft.basic = basic == NO_BASIC ? NULL : datatype_named((enum datatype_number)basic);
    *result = datatype_from_draft(&shape.draft, NULL);
    datatype_commit(*result);
    return ERROR_NONE;
}
