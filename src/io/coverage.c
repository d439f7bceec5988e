#include "io/coverage.h"

#include "base/numbers.h"

enum { WORD = 64, WORTH_A_PATTERN = 32 };

static uint64_t low_bits(int64_t count) {
    return count >= WORD ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

int64_t coverage_alignment(const struct stride *strides, int64_t count) {
    int64_t alignment = 0;
    for (int64_t i = 0; i < count; i++)
        alignment |= strides[i].offset | strides[i].length | strides[i].step;
    return alignment;
}

struct coverage coverage_begin(uint64_t *words, struct piece range, int64_t alignment) {
    int shift = __builtin_ctzll(alignment | range.offset | range.length);
    memset(words, 0, coverage_room(range.length >> shift));
    return (struct coverage){words, range.offset, range.length >> shift, shift};
}

static void set_run(uint64_t *words, int64_t first, int64_t length) {
    while (length) {
        int64_t step = min64(length, WORD - first % WORD);
        words[first / WORD] |= low_bits(step) << first % WORD;
        first += step;
        length -= step;
    }
}

/* Pieces at most a word apart: each word is the same two-word pattern, seen from another phase. */
static void set_pattern(uint64_t *words, struct stride bits) {
    unsigned __int128 pattern = 0;
    for (int64_t at = 0; at < 2 * WORD; at += bits.step)
        pattern |= (unsigned __int128)low_bits(bits.length) << at;
    int64_t last = bits.offset + (bits.count - 1) * bits.step + bits.length - 1;
    int64_t phase = (WORD - bits.offset % WORD) % bits.step, drift = WORD % bits.step;
    uint64_t word = (uint64_t)pattern << bits.offset % WORD;
    for (int64_t i = bits.offset / WORD; i < last / WORD; i++) {
        words[i] |= word;
        word = (uint64_t)(pattern >> phase);
        phase += drift - (phase + drift >= bits.step ? bits.step : 0);
    }
    words[last / WORD] |= word & low_bits(last % WORD + 1);
}

void coverage_add(struct coverage *coverage, const struct stride *strides, int64_t count) {
    int shift = coverage->grain_shift;
    for (const struct stride *stride = strides; stride < strides + count; stride++) {
        struct stride bits = {(stride->offset - coverage->start) >> shift, stride->length >> shift,
                              stride->count, stride->step >> shift};
        if (bits.count >= WORTH_A_PATTERN && bits.step <= WORD)
            set_pattern(coverage->words, bits);
        else
            for (int64_t i = 0; i < bits.count; i++)
                set_run(coverage->words, bits.offset + i * bits.step, bits.length);
    }
}

/* The first bit from this one on that is set, once its word is xor-ed with flip. */
static int64_t find_bit(const struct coverage *coverage, int64_t bit, uint64_t flip) {
    for (; bit < coverage->bits; bit += WORD - bit % WORD) {
        uint64_t word = (coverage->words[bit / WORD] ^ flip) >> bit % WORD;
        if (word)
            return min64(bit + __builtin_ctzll(word), coverage->bits);
    }
    return coverage->bits;
}

struct piece coverage_next(const struct coverage *coverage, int64_t offset) {
    int shift = coverage->grain_shift;
    int64_t first = find_bit(coverage, (offset - coverage->start) >> shift, 0);
    int64_t end = find_bit(coverage, first, UINT64_MAX);
    return (struct piece){coverage->start + (first << shift), (end - first) << shift};
}
