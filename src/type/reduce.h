/* reduce.h - reduction operations. They work on packed data, as buffer_read gives it, so that
 * their callers never deal with a datatype's layout. */
#pragma once

#include "base/error.h"
#include "type/datatype.h"

struct op {
    struct object object;
    bool commutative;
};

extern struct pool op_pool;

/* Makes the predefined operations. Called once, before anything else here. */
void op_start(void);
void op_release(struct op *op);

/* An operation bound to a datatype. It is a value, and holds no references. */
struct reduction {
    struct op *op;
    struct datatype *type;
    int64_t unit; /* packed bytes that belong together: data may be cut at any multiple */
};

/* Fails with ERROR_OP when the operation is not defined on the datatype. */
enum error reduction_prepare(struct reduction *reduction, struct op *op, struct datatype *type);

/* out = left op right over length packed bytes, a multiple of the unit; left comes from the lower
 * ranks. out may be left or right, and no other input is changed. Addresses need no alignment.
 * A user's function is called without the library lock, and may call MPI. */
void reduction_apply(const struct reduction *reduction, void *out, const void *left,
                     const void *right, int64_t length);
