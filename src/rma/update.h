/* update.h - accumulates, fetches and swaps on a sharer's memory, atomic for each element against
 * those of every other rank, whatever their lengths and datatypes. */
#pragma once

#include "net/peer.h"
#include "rma/window.h"
#include "type/reduce.h"

/* Its operand is the new value, then the one to compare with. */
enum { OP_COMPARE_AND_SWAP = OP_PREDEFINED_COUNT };

struct update {
    reduction_kernel *kernel;
    int64_t unit;          /* the data may be cut at any multiple */
    uint8_t op, basic;     /* the numbers by which another process can prepare the same */
    struct buffer operand; /* empty for MPI_NO_OP */
    struct buffer result;  /* empty when the old values are not wanted */
};

/* These fill in all but the buffers. type is the target's. */
enum error update_prepare(struct update *update, struct op *op, struct datatype *type);
enum error update_prepare_swap(struct update *update, struct datatype *type);
void update_prepare_by_numbers(struct update *update, int op, int basic);

/* The bytes of operand that so many bytes of the target take. */
static inline int64_t update_operand_length(int op, int64_t length) {
    return op == OP_NO_OP ? 0 : op == OP_COMPARE_AND_SWAP ? 2 * length : length;
}

/* The part of a stream in a sharer's memory that is updated. */
struct site {
    struct sharer *sharer;
    const struct peer *owner; /* NULL when it is mapped; else it is contiguous, and pulled */
    struct buffer data;
    int64_t position, length;
};

/* False, with errno set, when pulled memory could not be read or written. */
bool update_apply(const struct window *window, const struct update *update,
                  const struct site *site);
