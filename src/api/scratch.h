/* scratch.h - memory for converted arrays, which lasts for one call. Small ones use the stack. */
#pragma once

#include <stdint.h>

#include "base/memory.h"

struct scratch {
    size_t used;
    void **heap; /* a list of blocks, linked by their first words */
    void *words[512];
};

static inline void scratch_open(struct scratch *scratch) {
    scratch->used = 0;
    scratch->heap = NULL;
}

/* Room for count items, none when count is negative. Items are aligned like pointers. */
static inline void *scratch_take(struct scratch *scratch, int64_t count, size_t item_size) {
    size_t words = count > 0 ? ((size_t)count * item_size - 1) / sizeof(void *) + 1 : 0;
    if (likely(words <= COUNT_OF(scratch->words) - scratch->used)) {
        scratch->used += words;
        return &scratch->words[scratch->used - words];
    }
    void **block = memory_resize(NULL, words + 1, sizeof(void *));
    *block = scratch->heap;
    scratch->heap = block;
    return block + 1;
}

static inline void scratch_close(struct scratch *scratch) {
    while (unlikely(scratch->heap)) {
        void **block = scratch->heap;
        scratch->heap = *block;
        free(block);
    }
}
