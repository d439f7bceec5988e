/* inject.h - marks where a test build (-DMUSTER_INJECT=ON) makes rare things happen often. In any
 * other build a mark compiles to nothing.
 *
 * Even a test build is quiet until a process is given one of two variables. CHECK_INJECT is a seed,
 * the same for a whole job, that chooses which kinds of mark act and how often. With
 * CHECK_ALLOCATIONS=N, one allocation in about N fails. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct iovec;

#ifdef MUSTER_INJECT

/* May spin, yield or sleep, as if the thread had lost its core here. */
void inject_delay(void);

/* May shorten a read or write, to one byte at least. */
int64_t inject_shorten(int64_t length);
void inject_shorten_parts(struct iovec *parts, size_t *count);

/* May change the order of so many items, of at most 64 bytes. */
void inject_shuffle(void *items, int64_t count, size_t size);

/* May lower a limit, in the same way on each call and in each process of the job. */
int64_t inject_lower(int64_t limit, int64_t least);

/* May make an hour of a sleep whose end would hide a lost wake-up. */
int64_t inject_prolong(int64_t nanoseconds);

/* Whether a quick path should fail that has a slower one behind it. */
bool inject_refusal(void);

bool inject_no_memory(void);

#else

#define inject_delay() ((void)0)
#define inject_shorten(length) (length)
#define inject_shorten_parts(parts, count) ((void)0)
#define inject_shuffle(items, count, size) ((void)0)
#define inject_lower(limit, least) (limit)
#define inject_prolong(nanoseconds) (nanoseconds)
#define inject_refusal() false
#define inject_no_memory() false

#endif
