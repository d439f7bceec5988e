/* pool.h - numbered objects of one kind. Every ABI's handle is made from an object's number, so a
 * wrong or stale handle is found by a look-up and never followed as a pointer.
 *
 * Numbers count from 0 in the order of first allocation: a module allocates its predefined objects
 * first and keeps them for good. Objects never move. The caller holds the library lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/compiler.h"

/* The first member of whatever a pool holds. */
struct object {
    uint32_t number;
    int32_t references; /* 0 while it lies free in the pool */
};

enum { POOL_NUMBER_BITS = 26 }; /* what is left of a 32-bit handle beside its kind */

struct pool {
    size_t object_size; /* the only member to initialise; at least 16 */
    uint32_t count;     /* numbers handed out so far */
    struct object *free;
    struct object **objects; /* by number */
    uint32_t capacity;
    char *spare; /* the unused rest of the newest block */
};

COLD struct object *pool_grow(struct pool *pool);

/* An object with one reference. Its other members hold whatever they held before. */
static inline void *pool_take(struct pool *pool) {
    struct object *object = pool->free;
    if (likely(object))
        __builtin_memcpy(&pool->free, object + 1, sizeof(void *));
    else
        object = pool_grow(pool);
    object->references = 1;
    return object;
}

/* The same, with its other members zeroed. */
void *pool_take_zeroed(struct pool *pool);

/* The bytes right after a free object's header link it to the next one. */
static inline void pool_give(struct pool *pool, struct object *object) {
    object->references = 0;
    __builtin_memcpy(object + 1, &pool->free, sizeof(void *));
    pool->free = object;
}

/* The live object with this number, or NULL. */
static inline void *pool_find(const struct pool *pool, uint32_t number) {
    if (unlikely(number >= pool->count))
        return NULL;
    struct object *object = pool->objects[number];
    return likely(object->references) ? object : NULL;
}

static inline void object_hold(struct object *object) {
    object->references++;
}

/* True when that was the last reference: the caller destroys the object and gives it back. */
static inline bool object_drop(struct object *object) {
    return --object->references == 0;
}
