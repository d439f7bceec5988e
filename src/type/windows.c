#include "type/windows.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "type/cpu.h"
#include "type/node.h"

enum {
    WINDOW = 64,
    AHEAD = 8,            /* how many windows before its turn data is prefetched */
    LONG_RUN = 96,        /* runs that are longer on average are left to memcpy */
    SAMPLE = 2048,        /* runs by which a longer list is judged */
    WINDOW_COST = 5,      /* in plain moves */
    LONE_WINDOW_COST = 3, /* when a loop has only one, whose masks stay in registers */
};

struct window {
    int64_t offset;
    uint64_t mask;
};

struct windows {
    int64_t count;
    int64_t stride;  /* in a loop, from one pass over all the windows to the next */
    int64_t *starts; /* of each window in the stream, and the end of the last */
    struct window each[];
};

/* count is from 1 to 64. */
static uint64_t low_bits(int64_t count) {
    return UINT64_MAX >> (WINDOW - count);
}

/* Covers the runs with the fewest windows, and returns their number. each may be NULL. */
static int64_t cover(const struct piece *runs, int64_t run_count, struct window *each) {
    int64_t count = 0;
    int64_t base = 0;
    int64_t used = WINDOW; /* compression keeps bytes in order, so a window only fills upwards */
    for (int64_t i = 0; i < run_count; i++) {
        int64_t offset = runs[i].offset - runs[0].offset;
        for (int64_t end = offset + runs[i].length; offset < end; offset = base + used) {
            if (offset - base < used || offset - base >= WINDOW) {
                base = offset;
                if (each)
                    each[count] = (struct window){.offset = base};
                count++;
            }
            used = min64(end - base, WINDOW);
            if (each)
                each[count - 1].mask |= low_bits(base + used - offset) << (offset - base);
        }
    }
    return count;
}

static struct windows *create(const struct piece *runs, int64_t run_count, int64_t count) {
    struct windows *windows = memory_allocate(sizeof *windows + count * sizeof *windows->each +
                                              (count + 1) * sizeof *windows->starts);
    *windows = (struct windows){.count = count, .starts = (int64_t *)(windows->each + count)};
    cover(runs, run_count, windows->each);
    windows->starts[0] = 0;
    for (int64_t i = 0; i < count; i++)
        windows->starts[i + 1] = windows->starts[i] + __builtin_popcountll(windows->each[i].mask);
    return windows;
}

/* How many loads the plain kernels spend on a run. */
static int64_t plain_moves(int64_t length) {
    if (length > 16)
        return max64(2, divide_up(length, 32));
    return length & (length - 1) ? 2 : 1;
}

struct windows *windows_for_runs(const struct piece *runs, int64_t count, int64_t size,
                                 int64_t grain) {
    if (cpu_vectors < VECTORS_AVX512_COMPRESS || size / count > LONG_RUN)
        return NULL;
    int64_t sample = min64(count, SAMPLE), sampled_windows = cover(runs, sample, NULL);
    if (grain && size / grain * plain_moves(grain) < count * sampled_windows / sample * WINDOW_COST)
        return NULL;
    return create(runs, count, sample == count ? sampled_windows : cover(runs, count, NULL));
}

struct windows *windows_for_loop(const struct piece *runs, int count, int64_t stride) {
    if (cpu_vectors < VECTORS_AVX512_COMPRESS)
        return NULL;
    int64_t moves = 0;
    for (int i = 0; i < count; i++) {
        if (runs[i].length > 4 * WINDOW)
            return NULL;
        moves += plain_moves(runs[i].length);
    }
    int64_t window_count = cover(runs, count, NULL);
    int64_t span = runs[count - 1].offset + runs[count - 1].length;
    int64_t bodies = window_count == 1 && stride >= span ? (WINDOW - span) / stride + 1 : 1;
    if (moves * bodies < (window_count == 1 ? LONE_WINDOW_COST : window_count * WINDOW_COST))
        return NULL;
    struct windows *windows = create(runs, count, window_count);
    uint64_t body_mask = windows->each[0].mask;
    for (int64_t i = 1; i < bodies; i++)
        windows->each[0].mask |= body_mask << (i * stride);
    windows->starts[1] *= bodies;
    windows->stride = stride * bodies;
    return windows;
}

#ifdef __x86_64__

#include <immintrin.h>

/* Returns the end of the packed bytes that it moved. */
FOR_AVX512_COMPRESS static ALWAYS_INLINE char *move_window(char *memory, uint64_t mask,
                                                           char *packed, enum direction direction) {
    unsigned length = (unsigned)__builtin_popcountll(mask);
    uint64_t packed_mask = _bzhi_u64(UINT64_MAX, length);
    if (direction == PACKING) {
        __m512i bytes = _mm512_maskz_loadu_epi8(mask, memory);
        _mm512_mask_storeu_epi8(packed, packed_mask, _mm512_mask_compress_epi8(bytes, mask, bytes));
    } else {
        __m512i bytes = _mm512_maskz_loadu_epi8(packed_mask, packed);
        _mm512_mask_storeu_epi8(memory, mask, _mm512_mask_expand_epi8(bytes, mask, bytes));
    }
    return packed + length;
}

/* Masked moves do not set off the CPU's own prefetching, which halves their speed on data that is
 * not in cache. Nothing is fetched beyond the range, where another core may be at work. */
FOR_AVX512_COMPRESS static ALWAYS_INLINE void prefetch(const char *memory, const char *packed,
                                                       enum direction direction) {
    __builtin_prefetch(direction == PACKING ? memory : packed, 0);
    __builtin_prefetch(direction == PACKING ? packed : memory, 1);
}

/* The mask of length of a window's bytes, after the first skip of them. */
FOR_AVX512_COMPRESS static uint64_t narrow(uint64_t mask, int64_t skip, int64_t length) {
    return _pdep_u64(low_bits(min64(length, WINDOW)) << skip, mask);
}

FOR_AVX512_COMPRESS static ALWAYS_INLINE void move_runs(const struct windows *windows, char *memory,
                                                        int64_t position, char *packed,
                                                        int64_t length, enum direction direction) {
    char *end = packed + length;
    int64_t first = position ? find_start(windows->starts, windows->count, position) : 0;
    const struct window *window = &windows->each[first];
    uint64_t mask = narrow(window->mask, position - windows->starts[first], length);
    packed = move_window(memory + window->offset, mask, packed, direction);
    for (window++; end - packed > AHEAD * WINDOW; window++) {
        prefetch(memory + window[AHEAD].offset, packed + AHEAD * WINDOW, direction);
        packed = move_window(memory + window->offset, window->mask, packed, direction);
    }
    for (; end - packed >= WINDOW; window++)
        packed = move_window(memory + window->offset, window->mask, packed, direction);
    for (; packed < end; window++) {
        mask = narrow(window->mask, 0, end - packed);
        packed = move_window(memory + window->offset, mask, packed, direction);
    }
}

FOR_AVX512_COMPRESS static ALWAYS_INLINE void move_loop(const struct windows *windows, char *memory,
                                                        char *packed, int64_t length,
                                                        enum direction direction) {
    char *end = packed + length;
    int64_t stride = windows->stride;
    int64_t count = windows->count;
    if (count == 1) {
        uint64_t mask = windows->each[0].mask;
        int64_t size = windows->starts[1];
        for (; end - packed > AHEAD * size; memory += stride) {
            prefetch(memory + AHEAD * stride, packed + AHEAD * size, direction);
            packed = move_window(memory, mask, packed, direction);
        }
        for (; end - packed >= size; memory += stride)
            packed = move_window(memory, mask, packed, direction);
        if (packed < end)
            move_window(memory, narrow(mask, 0, end - packed), packed, direction);
        return;
    }
    const struct window *each = windows->each;
    int64_t size = windows->starts[count];
    for (; packed < end; memory += stride) {
        int64_t ahead = end - packed > (AHEAD + 1) * size ? AHEAD : 0;
        for (int64_t i = 0; i < count; i++) {
            prefetch(memory + ahead * stride + each[i].offset, packed + ahead * size, direction);
            packed = move_window(memory + each[i].offset, each[i].mask, packed, direction);
        }
    }
}

FOR_AVX512_COMPRESS void windows_move_runs(const struct windows *windows, char *memory,
                                           int64_t position, char *packed, int64_t length,
                                           enum direction direction) {
    if (direction == PACKING)
        move_runs(windows, memory, position, packed, length, PACKING);
    else
        move_runs(windows, memory, position, packed, length, UNPACKING);
}

FOR_AVX512_COMPRESS void windows_move_loop(const struct windows *windows, char *memory,
                                           char *packed, int64_t length, enum direction direction) {
    if (direction == PACKING)
        move_loop(windows, memory, packed, length, PACKING);
    else
        move_loop(windows, memory, packed, length, UNPACKING);
}

#endif
