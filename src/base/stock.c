#include "base/stock.h"

#include "base/memory.h"

/* Four size classes to each doubling waste at most a fifth of a block. */
enum { SMALLEST = 64, STEP_BITS = 2, CLASSES = 64 << STEP_BITS, KEPT_LIMIT = 32 << 20 };

#ifdef __SANITIZE_ADDRESS__ /* which would not see a block overrun, or used after its return */
enum { KEEPS_BLOCKS = 0 };
#else
enum { KEEPS_BLOCKS = 1 };
#endif

struct block {
    struct block *next;
};

static struct block *kept[CLASSES];
static size_t kept_bytes;

/* Rounds *size up to its class, and returns the list of that class. */
static inline struct block **class_of(size_t *size) {
    size_t last = (*size < SMALLEST ? SMALLEST : *size) - 1;
    int shift = 63 - __builtin_clzl(last) - STEP_BITS;
    *size = ((last >> shift) + 1) << shift;
    return &kept[((size_t)shift << STEP_BITS) + (last >> shift)];
}

void *stock_take(size_t size) {
    if (!KEEPS_BLOCKS)
        return memory_allocate(size);
    struct block **class = class_of(&size);
    struct block *block = *class;
    if (!block)
        return memory_allocate(size);
    *class = block->next;
    kept_bytes -= size;
    return block;
}

void stock_give(void *block, size_t size) {
    struct block **class = class_of(&size);
    if (!KEEPS_BLOCKS || kept_bytes + size > KEPT_LIMIT) {
        free(block);
        return;
    }
    ((struct block *)block)->next = *class;
    *class = block;
    kept_bytes += size;
}
