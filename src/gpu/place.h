/* place.h - where an address lies. Device memory here means whatever only the driver may copy,
 * managed memory included. Pinned host memory is host memory. */
#pragma once

#include <stdint.h>

#include "gpu/presence.h"

/* An allocation. */
struct gpu_place {
    char *base;
    int64_t size;
    uint64_t id;   /* no other allocation of this process ever has it, even at the same address */
    void *context; /* in which to copy it */
    int device;    /* its ordinal */
    bool managed;
    bool exportable;  /* by CUDA IPC, which takes neither pools nor mapped ranges */
    bool synchronous; /* the driver's blocking copies return only once they have reached it */
};

/* For an address that the program has just passed in. The caller holds the library lock. */
bool gpu_holds(const void *address);

/* False for host memory. Any thread may ask, once gpu_is_loaded has said yes. */
bool gpu_find(const void *address, struct gpu_place *place);

/* The bytes from address to the end of its allocation. */
static inline int64_t gpu_bytes_left(const struct gpu_place *place, const char *address) {
    return place->base + place->size - address;
}
