/* collective.h - the blocks of data in a watched collective call. */
#pragma once

#include "tool/watch.h"

struct block {
    int64_t count;
    const struct datatype *type; /* NULL where this rank names no data */
};

static inline struct block collective_block(const struct coll_data *data, int index) {
    if (!data || !(data->type || data->types))
        return (struct block){0};
    int64_t count = data->counts ? data->counts[index] : data->count;
    if (!data->types)
        return (struct block){count, data->type};
    return (struct block){count, count ? data->types[index] : datatype_named(DATATYPE_BYTE)};
}

/* What goes to a rank, or to the neighbour with this index. */
static inline struct block collective_sent(const struct collective *call, int index) {
    if (!call->sent || call->sent->address != COLL_IN_PLACE)
        return collective_block(call->sent, index);
    return collective_block(call->received,
                            call->flow == FLOW_EXCHANGE ? index : call->comm->context->rank);
}

static inline int collective_destination_count(const struct collective *call) {
    return call->neighbors ? call->neighbors->destination_count : call->comm->context->peers->size;
}
