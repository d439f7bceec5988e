/* move.c - walks a layout and hands its bytes to the copy kernels. A range is a part of one child,
 * then whole children, then a part of one more, so only its two ends ever search or divide. */
#include <string.h>

#include "base/compiler.h"
#include "base/numbers.h"
#include "type/copy.h"
#include "type/node.h"
#include "type/windows.h"

/* Small bodies are moved field by field, a tile of them at a time, while the tile is in cache. */
enum { TILE = 64, SMALL_BODY = 256 };

static void move_range(struct layout layout, char *memory, int64_t position, char *packed,
                       int64_t length, enum direction direction);

static void move_fields(const struct layout_node *loop, char *memory, char *packed, int64_t count,
                        enum direction direction) {
    struct blocks blocks = {.memory_stride = loop->stride, .packed_stride = loop->body.size};
    int64_t tile = loop->pattern_count == 1 ? count : TILE;
    for (int64_t done = 0; done < count; done += tile) {
        blocks.count = min64(tile, count - done);
        blocks.packed = packed + done * loop->body.size;
        for (int i = 0; i < loop->pattern_count; i++) {
            blocks.memory = memory + done * loop->stride + loop->pattern[i].offset;
            blocks.length = loop->pattern[i].length;
            copy_blocks(&blocks, direction);
            blocks.packed += blocks.length;
        }
    }
}

static bool moves_by_field(const struct layout_node *node, int64_t count) {
    return node->pattern_count == 1 ||
           (node->pattern && node->body.size <= SMALL_BODY && count >= node->pattern_count);
}

/* Moves count whole children, from the first on. */
static void move_children(const struct layout_node *node, char *memory, int64_t first,
                          int64_t count, char *packed, enum direction direction) {
    int64_t size = node->body.size;
    if (HAS_WINDOWS(node)) {
        windows_move_loop(node->windows, memory + first * node->stride, packed, count * size,
                          direction);
    } else if (moves_by_field(node, count)) {
        move_fields(node, memory + first * node->stride, packed, count, direction);
    } else if (node->kind == NODE_RUNS && size) {
        struct blocks blocks = {memory, packed, count, size, node->offsets + first, 0, size};
        copy_blocks(&blocks, direction);
    } else {
        for (int64_t i = first; i < first + count; i++) {
            struct layout child = node_child(node, i);
            move_range(child, memory + child.offset, 0, packed, child.size, direction);
            packed += child.size;
        }
    }
}

/* Moves what one child holds of a range that starts skip bytes into it, and returns how much. */
static int64_t move_within(const struct layout_node *node, char *memory, int64_t index,
                           int64_t skip, char *packed, int64_t length, enum direction direction) {
    struct layout child = node_child(node, index);
    length = min64(length, child.size - skip);
    move_range(child, memory + child.offset, skip, packed, length, direction);
    return length;
}

static NOINLINE void move_cut(const struct layout_node *node, char *memory, int64_t position,
                              char *packed, int64_t length, enum direction direction) {
    int64_t first = node_find(node, position);
    int64_t skip = position - node_start(node, first);
    int64_t done = 0;
    if (skip)
        done = move_within(node, memory, first++, skip, packed, length, direction);
    if (done == length)
        return;
    int64_t last = node_find(node, position + length);
    if (last > first)
        move_children(node, memory, first, last - first, packed + done, direction);
    done = node_start(node, last) - position;
    if (done < length)
        move_within(node, memory, last, 0, packed + done, length - done, direction);
}

/* memory is the address of the layout's first byte, and length is not 0. */
static void move_range(struct layout layout, char *memory, int64_t position, char *packed,
                       int64_t length, enum direction direction) {
    const struct layout_node *node = layout.node;
    if (!node && direction == PACKING)
        memcpy(packed, memory + position, length);
    else if (!node)
        memcpy(memory + position, packed, length);
    else if (HAS_WINDOWS(node) && node->kind == NODE_RUNS)
        windows_move_runs(node->windows, memory, position, packed, length, direction);
    else if (length == layout.size)
        move_children(node, memory, 0, node->count, packed, direction);
    else
        move_cut(node, memory, position, packed, length, direction);
}

void layout_move(const struct layout *layout, char *address, int64_t position, char *packed,
                 int64_t length, enum direction direction) {
    if (length)
        move_range(*layout, (char *)((intptr_t)address + layout->offset), position, packed, length,
                   direction);
}
