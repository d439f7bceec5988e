/* regions.h - the memory that is attached to a dynamic window: ranges that do not overlap.
 * Only addresses are compared, so they may be another process's. */
#pragma once

#include "type/buffer.h"

struct region {
    uint64_t start, end;
};

/* It starts zeroed. Free room with free. */
struct regions {
    struct region *list; /* ascending */
    int64_t count;
    struct region *room; /* the list lies in it, with space on both sides */
    int64_t capacity;
    bool has_device; /* one is, or was, in device memory; the owner sets it */
};

/* False when it overlaps one that is there. */
bool regions_add(struct regions *regions, struct region region);

/* False when none starts there. */
bool regions_remove(struct regions *regions, uint64_t start);

/* Whether length bytes of a stream, from position on, lie in attached memory. */
bool regions_cover(const struct regions *regions, const struct buffer *data, int64_t position,
                   int64_t length);
