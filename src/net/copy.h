/* copy.h - copies that suit memory which another core reads next. */
#pragma once

#include "type/buffer.h"

/* At most 64 bytes, without a call: two moves that may overlap cover any length. */
static ALWAYS_INLINE void copy_short(char *to, const char *from, size_t length) {
    if (length >= 16) {
        size_t middle = length > 32 ? 16 : 0;
        memcpy(to, from, 16);
        memcpy(to + middle, from + middle, 16);
        memcpy(to + length - 16 - middle, from + length - 16 - middle, 16);
        memcpy(to + length - 16, from + length - 16, 16);
    } else if (length >= 8) {
        memcpy(to, from, 8);
        memcpy(to + length - 8, from + length - 8, 8);
    } else if (length >= 4) {
        memcpy(to, from, 4);
        memcpy(to + length - 4, from + length - 4, 4);
    } else if (length) {
        to[0] = from[0];
        to[length / 2] = from[length / 2];
        to[length - 1] = from[length - 1];
    }
}

enum { SHORTEST_PIECE = 16 << 10, LONGEST_PIECE = 64 << 10 };

/* How to cut data that one core writes while another reads it. Short pieces let the reader start
 * sooner, but each costs a few cache misses in a row, so the best grows as the root of the whole.
 */
static inline int64_t copy_piece_length(int64_t total) {
    int64_t length = SHORTEST_PIECE;
    while (length < LONGEST_PIECE && length * length / (SHORTEST_PIECE / 4) < total)
        length *= 2;
    return length;
}

/* Data that is fetched again and again while its flag is awaited arrives together with the flag,
 * instead of one trip between cores later. */
static inline void copy_anticipate(const char *bytes, int64_t length) {
    for (int64_t done = 0; done < length; done += CACHE_LINE)
        __builtin_prefetch(bytes + done);
}

/* buffer_write out of shared memory. */
void copy_shared_to_buffer(const struct buffer *to, int64_t position, const void *from,
                           int64_t length);

/* Into or out of shared memory. */
void copy_shared(void *to, const void *from, size_t length);

/* buffer_read into shared memory. */
void copy_buffer_to_shared(void *to, const struct buffer *from, int64_t position, int64_t length);
