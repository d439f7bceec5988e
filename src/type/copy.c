#include "type/copy.h"

#include <string.h>

#include "base/compiler.h"

enum { LONG_BLOCK = 512 }; /* beyond this, a call to memcpy pays */

/* How a block is made of moves of one width. The last move ends where the block does, and may
 * overlap the one before it. */
enum moves { ONE_MOVE, TWO_MOVES, MANY_MOVES, CALL_MEMCPY };

static ALWAYS_INLINE void copy_block(char *to, const char *from, int64_t length, enum moves moves,
                                     int width) {
    if (moves == CALL_MEMCPY) {
        memcpy(to, from, length);
        return;
    }
    memcpy(to, from, width);
    if (moves == MANY_MOVES)
        for (int64_t done = width; done < length - width; done += width)
            memcpy(to + done, from + done, width);
    if (moves != ONE_MOVE)
        memcpy(to + length - width, from + length - width, width);
}

static ALWAYS_INLINE void copy_each(const struct blocks *blocks, enum direction direction,
                                    enum moves moves, int width) {
    struct blocks b = *blocks; /* in registers, where the stores below cannot alias it */
    if (!b.offsets) {
        bool packing = direction == PACKING;
        int64_t to_stride = packing ? b.packed_stride : b.memory_stride;
        int64_t from_stride = packing ? b.memory_stride : b.packed_stride;
        int64_t packed_row = b.count * b.packed_stride;
        for (int64_t row = 0; row <= b.more_rows; row++) {
            char *to = packing ? b.packed + row * packed_row : b.memory + row * b.row_stride;
            char *from = packing ? b.memory + row * b.row_stride : b.packed + row * packed_row;
#pragma GCC unroll 4
            for (int64_t i = 0; i < b.count; i++)
                copy_block(to + i * to_stride, from + i * from_stride, b.length, moves, width);
        }
    } else if (direction == PACKING) {
#pragma GCC unroll 4
        for (int64_t i = 0; i < b.count; i++)
            copy_block(b.packed + i * b.packed_stride, b.memory + b.offsets[i], b.length, moves,
                       width);
    } else {
#pragma GCC unroll 4
        for (int64_t i = 0; i < b.count; i++)
            copy_block(b.memory + b.offsets[i], b.packed + i * b.packed_stride, b.length, moves,
                       width);
    }
}

/* For blocks from width up to twice that. */
static ALWAYS_INLINE void copy_by(const struct blocks *blocks, enum direction direction,
                                  int width) {
    if (blocks->length == width)
        copy_each(blocks, direction, ONE_MOVE, width);
    else
        copy_each(blocks, direction, TWO_MOVES, width);
}

void copy_blocks(const struct blocks *blocks, enum direction direction) {
    int64_t length = blocks->length;
    if (length < 2)
        copy_each(blocks, direction, ONE_MOVE, 1);
    else if (length < 4)
        copy_by(blocks, direction, 2);
    else if (length < 8)
        copy_by(blocks, direction, 4);
    else if (length < 16)
        copy_by(blocks, direction, 8);
    else if (length < 32)
        copy_by(blocks, direction, 16);
    else if (length <= 64)
        copy_by(blocks, direction, 32);
    else if (length <= LONG_BLOCK)
        copy_each(blocks, direction, MANY_MOVES, 32);
    else
        copy_each(blocks, direction, CALL_MEMCPY, 0);
}
