/* coverage.h - which bytes of a range the ranks have supplied, exactly, so that no other byte is
 * written. It keeps one bit for each grain: a power of two that divides every offset and length. */
#pragma once

#include "type/strides.h"

struct coverage {
    uint64_t *words;
    int64_t start; /* the offset of the first bit */
    int64_t bits;
    int grain_shift;
};

/* The room that words needs for a range of this length, whatever the grain. */
static inline size_t coverage_room(int64_t length) {
    return (size_t)(length / 64 + 1) * sizeof(uint64_t);
}

/* All that a grain must divide for these strides, or-ed together. */
int64_t coverage_alignment(const struct stride *strides, int64_t count);

/* Starts with nothing covered. alignment is or-ed over all the strides to come. */
struct coverage coverage_begin(uint64_t *words, struct piece range, int64_t alignment);

/* The strides lie in the range, and the pieces of one stride do not overlap. */
void coverage_add(struct coverage *coverage, const struct stride *strides, int64_t count);

/* The first covered run from this offset on. Its length is 0 when there is none. */
struct piece coverage_next(const struct coverage *coverage, int64_t offset);
