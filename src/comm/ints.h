/* ints.h - arrays of int, as the collectives take them. */
#pragma once

#include "coll/coll.h"

/* count ints in all, or for each rank. */
static inline struct coll_data ints_at(const void *address, int64_t count) {
    return (struct coll_data){
        .address = address, .count = count, .type = datatype_named(DATATYPE_INT)};
}

/* Every rank gives count ints, and receives those of each of the context's peers. */
static inline enum error ints_allgather(const void *own, int count, void *all,
                                        struct context *context) {
    struct coll_data in = ints_at(own, count);
    struct coll_data out = ints_at(all, count);
    return coll_allgather(&in, &out, context, COLL_BLOCKING);
}

static inline enum error ints_bcast(void *address, int64_t count, int root,
                                    struct context *context) {
    struct coll_data data = ints_at(address, count);
    return coll_bcast(&data, root, context, COLL_BLOCKING);
}
