/* access.h - the one-sided calls that move data. A rank is one of the window's, or RANK_NULL, and
 * datatypes are committed. request is NULL but for the request-based forms. */
#pragma once

#include "rma/window.h"
#include "type/reduce.h"

/* count elements of type, at a displacement in a rank's part of a window. */
struct target {
    struct window *window;
    int rank;
    int64_t displacement, count;
    struct datatype *type;
};

enum error access_put(struct buffer origin, struct target target, struct request **request);
enum error access_get(struct buffer origin, struct target target, struct request **request);
enum error access_accumulate(struct buffer origin, struct target target, struct op *op,
                             struct request **request);

/* With MPI_NO_OP, origin is ignored. */
enum error access_get_accumulate(struct buffer origin, struct buffer result, struct target target,
                                 struct op *op, struct request **request);

/* On one element of target.type. */
enum error access_fetch_and_op(struct buffer origin, struct buffer result, struct target target,
                               struct op *op);
enum error access_compare_and_swap(const void *origin, const void *compare, void *result,
                                   struct target target);
