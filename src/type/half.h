/* half.h - the two 16-bit floating-point formats, which not every compiler has a type for.
 * A float holds enough bits that computing in it and rounding once more gives the exact result. */
#pragma once

#include <stdint.h>
#include <string.h>

static inline float float_of_bits(uint32_t bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint32_t bits_of_float(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Drops the low bits of a number, rounding to the nearest and ties to even. */
static inline uint32_t round_off(uint32_t bits, int dropped) {
    return (bits + (1U << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
}

enum {
    FLOAT_INFINITY = 0x7f800000,
    HALF_INFINITY = 0x7c00,
    HALF_SMALLEST_NORMAL = 0x0400,
    HALF_SHIFT = 13,               /* a float has this many more bits of fraction */
    HALF_REBIAS = (127 - 15) << 23 /* and this much more bias in its exponent */
};

static inline float float_of_half(uint16_t half) {
    uint32_t magnitude = half & 0x7fffU;
    uint32_t bits = (magnitude << HALF_SHIFT) + HALF_REBIAS;
    if (magnitude >= HALF_INFINITY)
        bits |= FLOAT_INFINITY;
    if (magnitude < HALF_SMALLEST_NORMAL)
        bits = bits_of_float((float)magnitude * 0x1p-24F);
    return float_of_bits((half & 0x8000U) << 16 | bits);
}

static inline uint16_t half_of_float(float value) {
    uint32_t bits = bits_of_float(value) & 0x7fffffffU;
    uint32_t magnitude = round_off(bits - HALF_REBIAS, HALF_SHIFT);
    if (bits > FLOAT_INFINITY)
        magnitude = HALF_INFINITY | 0x0200;
    else if (bits >= bits_of_float(0x1p16F))
        magnitude = HALF_INFINITY;
    else if (bits < bits_of_float(0x1p-14F)) /* the last bit of 0.5 is worth that of a subnormal */
        magnitude = bits_of_float(float_of_bits(bits) + 0.5F) - bits_of_float(0.5F);
    return (uint16_t)((bits_of_float(value) >> 16 & 0x8000U) | magnitude);
}

static inline float float_of_bfloat(uint16_t bfloat) {
    return float_of_bits((uint32_t)bfloat << 16);
}

static inline uint16_t bfloat_of_float(float value) {
    uint32_t bits = bits_of_float(value);
    return (uint16_t)((bits & 0x7fffffffU) > FLOAT_INFINITY ? bits >> 16 | 0x40
                                                            : round_off(bits, 16));
}
