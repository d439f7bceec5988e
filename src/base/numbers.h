/* numbers.h - small integer helpers. */
#pragma once

#include <stdint.h>

static inline int64_t min64(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t divide_up(int64_t value, int64_t unit) {
    return (value + unit - 1) / unit;
}

static inline int64_t round_up(int64_t value, int64_t unit) {
    return divide_up(value, unit) * unit;
}

/* The largest power of two that is at most value, which must be positive. */
static inline int floor_power_of_two(int value) {
    return 1 << (31 - __builtin_clz((unsigned)value));
}

/* A one-to-one mix in which every input bit affects every output bit (SplitMix64's). */
static inline uint64_t scramble(uint64_t value) {
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9U;
    value = (value ^ value >> 27) * 0x94d049bb133111ebU;
    return value ^ value >> 31;
}
