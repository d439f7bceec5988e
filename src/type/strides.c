#include "type/strides.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "type/copy.h"
#include "type/node.h"

enum { FIRST_CAPACITY = 16 };

struct appender {
    struct strides *list;
    int64_t first; /* items before this one belong to earlier calls */
};

static bool extend(struct stride *last, int64_t offset, int64_t length) {
    if (last->count == 1 && last->offset + last->length == offset) {
        last->length += length;
        return true;
    }
    if (last->length != length)
        return false;
    if (last->count == 1)
        last->step = offset - last->offset;
    else if (last->offset + last->count * last->step != offset)
        return false;
    last->count++;
    return true;
}

static void add(struct appender *appender, struct stride stride) {
    struct strides *list = appender->list;
    if (stride.count == 1 && list->count > appender->first &&
        extend(&list->items[list->count - 1], stride.offset, stride.length))
        return;
    if (list->count == list->capacity) {
        list->capacity = max64(2 * list->capacity, FIRST_CAPACITY);
        list->items = memory_resize(list->items, list->capacity, sizeof *list->items);
    }
    list->items[list->count++] = stride;
}

static void walk(struct appender *appender, struct layout layout, int64_t position,
                 int64_t length) {
    const struct layout_node *node = layout.node;
    if (!node) {
        add(appender, (struct stride){layout.offset + position, length, 1, 0});
        return;
    }
    bool is_simple_loop = node->kind == NODE_LOOP && !node->body.node;
    int64_t index = node_find(node, position);
    for (position -= node_start(node, index); length; position = 0) {
        struct layout child = node_child(node, index);
        child.offset += layout.offset;
        int64_t children = is_simple_loop && !position ? length / child.size : 0;
        if (children > 1) {
            add(appender, (struct stride){child.offset, child.size, children, node->stride});
            length -= children * child.size;
            index += children;
        } else {
            int64_t step = min64(length, child.size - position);
            walk(appender, child, position, step);
            length -= step;
            index++;
        }
    }
}

void strides_append(struct strides *list, const struct buffer *buffer, int64_t origin,
                    int64_t position, int64_t length) {
    struct layout layout = buffer->type ? buffer->type->stream : (struct layout){0};
    layout.offset += origin;
    if (length)
        walk(&(struct appender){list, list->count}, layout, position, length);
}

void strides_move(const struct stride *strides, int64_t count, char *memory, char *packed,
                  enum direction direction) {
    for (const struct stride *stride = strides; stride < strides + count; stride++) {
        copy_blocks(&(struct blocks){.memory = (char *)((intptr_t)memory + stride->offset),
                                     .packed = packed,
                                     .count = stride->count,
                                     .length = stride->length,
                                     .memory_stride = stride->step,
                                     .packed_stride = stride->length},
                    direction);
        packed += stride->count * stride->length;
    }
}

enum { NOT_ASCENDING = -1 };

/* From a layout's first byte to the end of its last, if it only goes forward. */
static int64_t ascending_span(struct layout layout) {
    const struct layout_node *node = layout.node;
    if (!node)
        return layout.size;
    if (node->kind == NODE_LOOP) {
        int64_t body = ascending_span(node->body);
        return body == NOT_ASCENDING || body > node->stride
                   ? NOT_ASCENDING
                   : (node->count - 1) * node->stride + body;
    }
    int64_t end = 0;
    for (int64_t i = 0; i < node->count; i++) {
        struct layout child = node_child(node, i);
        int64_t span = ascending_span(child);
        if (span == NOT_ASCENDING || child.offset < end)
            return NOT_ASCENDING;
        end = child.offset + span;
    }
    return end;
}

int64_t strides_ascending_bytes(const struct datatype *type) {
    int64_t span = ascending_span(type->layout);
    if (span == NOT_ASCENDING)
        return 0;
    return span <= type->extent ? INT64_MAX : type->size;
}

int64_t strides_mean_piece(const struct datatype *type) {
    if (type->dense)
        return INT64_MAX;
    return type->layout.node ? type->size / type->layout.node->total_runs : type->size;
}
