/* copy.h - copies many blocks of one length. The length picks a kernel once, so that a small block
 * costs one or two moves, with no call or branch of its own. Only the blocks' bytes are touched. */
#pragma once

#include "type/layout.h"

struct blocks {
    char *memory, *packed;
    int64_t count, length;
    const int64_t *offsets; /* of each block in memory; NULL when they lie memory_stride apart */
    int64_t memory_stride, packed_stride;
    int64_t more_rows,
        row_stride; /* evenly spaced blocks repeat so often, so far apart in memory */
};

void copy_blocks(const struct blocks *blocks, enum direction direction);
