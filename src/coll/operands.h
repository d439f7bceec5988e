/* operands.h - a reduction's arguments as buffers of count elements. */
#pragma once

#include "coll/blocks.h"

/* Programs reduce structs as MPI_BYTE with a function of their own, and count on getting them
 * whole. So a user's function is never given a part of the data. */
static inline enum error operands_prepare(struct reduction *reduction,
                                          const struct coll_operands *operands) {
    enum error error = reduction_prepare(reduction, operands->op, operands->type);
    if (unlikely(!error && !reduction->kernel && operands->count))
        reduction->unit *= operands->count;
    return error;
}

static inline struct buffer operands_in(const struct coll_operands *operands, int64_t count) {
    return blocks_buffer(operands->in == COLL_IN_PLACE ? operands->out : operands->in, count,
                         operands->type);
}

static inline struct buffer operands_out(const struct coll_operands *operands, int64_t count) {
    return blocks_buffer(operands->out, count, operands->type);
}
