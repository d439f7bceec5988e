#include "base/pool.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"

enum { FIRST_BLOCK = 16 };

struct object *pool_grow(struct pool *pool) {
    if (pool->count == 1U << POOL_NUMBER_BITS)
        error_fatal("free the requests and other objects that the program has finished with",
                    "%u MPI objects of one kind exist, and handles can name no more", pool->count);
    if (pool->count == pool->capacity) {
        uint32_t added = pool->capacity ? pool->capacity : FIRST_BLOCK;
        pool->capacity += added;
        pool->objects = memory_resize(pool->objects, pool->capacity, sizeof(void *));
        pool->spare = memory_resize(NULL, added, pool->object_size);
    }
    struct object *object = memset(pool->spare, 0, pool->object_size);
    pool->spare += pool->object_size;
    object->number = pool->count;
    pool->objects[pool->count++] = object;
    return object;
}

void *pool_take_zeroed(struct pool *pool) {
    struct object *object = pool_take(pool);
    memset(object + 1, 0, pool->object_size - sizeof *object);
    return object;
}
