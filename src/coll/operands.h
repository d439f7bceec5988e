/* operands.h - a reduction's arguments as buffers of count elements. */
#pragma once

#include "coll/blocks.h"

static inline struct buffer operands_in(const struct coll_operands *operands, int64_t count) {
    return blocks_buffer(operands->in == COLL_IN_PLACE ? operands->out : operands->in, count,
                         operands->type);
}

static inline struct buffer operands_out(const struct coll_operands *operands, int64_t count) {
    return blocks_buffer(operands->out, count, operands->type);
}
