/* datatype.h - datatypes: where the bytes of a message lie in memory. */
#pragma once

#include "base/pool.h"

struct attributes;

struct datatype {
    struct object object;
    int64_t size; /* bytes of data in one element */
    int64_t lower_bound, extent;
    int64_t true_lower_bound, true_extent;
    bool dense; /* any number of elements is one run of bytes, in order, from true_lower_bound */
    bool committed;
    bool predefined;
    struct attributes *attributes; /* the comm layer's; NULL for none */
};

extern struct pool datatype_pool;

/* Makes the predefined datatypes. Called once, before anything else here. */
void datatype_start(void);

static inline void datatype_hold(struct datatype *type) {
    object_hold(&type->object);
}

/* Drops a reference, and destroys the datatype with the last. */
void datatype_release(struct datatype *type);
