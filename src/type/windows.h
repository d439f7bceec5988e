/* windows.h - moves many small runs at once, on CPUs that can compress a vector by a byte mask.
 *
 * A window is 64 bytes of memory and a mask of those that belong to the stream. Packing it is a
 * masked load, a compression and a masked store, whatever the number and lengths of its runs; bytes
 * outside the mask are neither read nor written. */
#pragma once

#include "type/layout.h"

struct windows;

/* Windows over runs of size bytes in all, or over a loop with these runs as its body. Offsets count
 * from the first run. NULL when the CPU cannot use them or plain moves are quicker; otherwise the
 * caller frees them. grain is the block length that plain moves would use, or 0 for none. */
struct windows *windows_for_runs(const struct piece *runs, int64_t count, int64_t size,
                                 int64_t grain);
struct windows *windows_for_loop(const struct piece *runs, int count, int64_t stride);

/* Moves any range of the runs' stream. */
void windows_move_runs(const struct windows *windows, char *memory, int64_t position, char *packed,
                       int64_t length, enum direction direction);

/* Moves whole bodies of the loop, length bytes in all, from the one at memory on. */
void windows_move_loop(const struct windows *windows, char *memory, char *packed, int64_t length,
                       enum direction direction);

/* Where this is false there are no windows, and the two functions above do not exist. */
#ifdef __x86_64__
#define HAS_WINDOWS(node) ((node)->windows != NULL)
#else
#define HAS_WINDOWS(node) 0
#endif
