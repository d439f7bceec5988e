/* update.h - accumulates, fetches and swaps on a sharer's memory, atomic for each element against
 * those of every other rank, whatever their lengths and datatypes. */
#pragma once

#include "net/peer.h"
#include "rma/window.h"
#include "type/reduce.h"

/* Its operand is the new value, then the one to compare with. */
enum { OP_COMPARE_AND_SWAP = OP_PREDEFINED_COUNT };

/* An operation bound to a named datatype. */
struct formula {
    reduction_kernel *kernel; /* NULL until it is first needed */
    uint8_t unit;             /* the data may be cut at any multiple */
    uint8_t op, basic;        /* their numbers, which are the same in every process */
    bool adds_integers;
};

extern struct formula formulas[OP_COMPARE_AND_SWAP + 1][DATATYPE_NAMED_COUNT];

/* type is the target's. These fail when the operation is not defined on it. */
enum error formula_for_op(struct op *op, struct datatype *type, const struct formula **formula);
enum error formula_for_swap(struct datatype *type, const struct formula **formula);

/* One that another process has named. If there is none such, the result is NULL or has no unit. */
const struct formula *formula_of_numbers(int op, int basic);

/* One that has been used before, on a named datatype; else NULL. */
static inline const struct formula *formula_if_known(unsigned op, const struct datatype *type) {
    uint32_t basic = type->object.number;
    return basic < DATATYPE_NAMED_COUNT && formulas[op][basic].kernel ? &formulas[op][basic] : NULL;
}

struct update {
    const struct formula *formula;
    struct buffer operand; /* empty for MPI_NO_OP */
    struct buffer result;  /* empty when the old values are not wanted */
};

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
bool update_apply(struct window *window, const struct update *update, const struct site *site);

/* The same for one element of mapped memory. result may be NULL. */
void update_element(struct window *window, const struct sharer *sharer,
                    const struct formula *formula, char *address, const char *operand,
                    char *result);
