/* reduce.h - reduction operations. They work on packed data, as buffer_read gives it, so that
 * their callers never deal with a datatype's layout. */
#pragma once

#include "base/error.h"
#include "type/datatype.h"

/* clang-format off */
#define PREDEFINED_OPS(X) \
    X(MAX) X(MIN) X(SUM) X(PROD) X(LAND) X(BAND) X(LOR) X(BOR) X(LXOR) X(BXOR) X(MINLOC) X(MAXLOC) \
    X(REPLACE) X(NO_OP) X(EQUAL)

/* OP_X is the pool number of MPI_X or MPIX_X. The null operation has no object. */
enum op_number {
#define OP_NUMBER(name) OP_##name,
    PREDEFINED_OPS(OP_NUMBER)
#undef OP_NUMBER
    OP_PREDEFINED_COUNT
};
/* clang-format on */

struct op;

/* Calls op->function as the user's ABI expects. count is at most INT_MAX, and the library lock is
 * not held. */
typedef void op_trampoline(const struct op *op, void *in, void *inout, int64_t count,
                           struct datatype *type);

struct op {
    struct object object;
    bool commutative;
    bool predefined;
    void (*function)(void); /* the user's, of a type that only the trampoline knows */
    op_trampoline *trampoline;
    const struct op_adapter *adapter; /* for the trampoline */
};

extern struct pool op_pool;

/* Makes the predefined operations. Called once, before anything else here. */
void op_start(void);

static inline struct op *op_named(enum op_number number) {
    return (struct op *)op_pool.objects[number];
}

/* A user's operation, with one reference. */
struct op *op_create(void (*function)(void), op_trampoline *trampoline, bool commutative);

static inline void op_hold(struct op *op) {
    object_hold(&op->object);
}

void op_release(struct op *op);

typedef void reduction_kernel(void *out, const void *left, const void *right, int64_t length);

/* An operation bound to a datatype. It is a value, and holds no references. */
struct reduction {
    struct op *op;
    struct datatype *type;
    int64_t unit; /* packed bytes that belong together: data may be cut at any multiple. Never 0 */
    reduction_kernel *kernel; /* NULL for a user's operation */
};

/* Fails with ERROR_OP when the operation is not defined on the datatype. */
enum error reduction_prepare(struct reduction *reduction, struct op *op, struct datatype *type);

/* The same for one-sided calls, which refuse a user's operation but take MPI_REPLACE (out = left)
 * and MPI_NO_OP (out = right): the origin's data goes on the left. */
enum error reduction_prepare_accumulate(struct reduction *reduction, struct op *op,
                                        struct datatype *type);

void reduction_apply_user(const struct reduction *reduction, void *out, const void *left,
                          const void *right, int64_t length);

/* out = left op right over length packed bytes, a multiple of the unit; left comes from the lower
 * ranks. out may be left or right, and no other input is changed. Addresses need no alignment.
 * A user's function is called without the library lock, and may call MPI. */
static inline void reduction_apply(const struct reduction *reduction, void *out, const void *left,
                                   const void *right, int64_t length) {
    if (likely(reduction->kernel))
        reduction->kernel(out, left, right, length);
    else
        reduction_apply_user(reduction, out, left, right, length);
}

/* MPI_Reduce_local: inout = in op inout, on count elements of a committed datatype. */
enum error reduce_local(const void *in, void *inout, int64_t count, struct datatype *type,
                        struct op *op);
