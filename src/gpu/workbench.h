/* workbench.h - reducing on a device: a kernel, and device memory for its operands. A context has
 * one such memory, taken from the device on first use. The caller holds the library lock. */
#pragma once

#include "gpu/batch.h"
#include "gpu/combine.h"

enum { WORKBENCH_SIZE = 32 << 20 };

struct workbench {
    struct gpu_place place;
    char *memory;
    void *kernel;
    int width; /* of a number */
};

/* False when the memory is in use or cannot be had, or the driver cannot compile the kernel. */
bool workbench_take(struct workbench *bench, const struct gpu_place *place,
                    struct combination combination);
void workbench_give(const struct workbench *bench);

/* out = left op right, over at most WORKBENCH_SIZE bytes. out may be either. Unlike the copies of a
 * batch, these run in order. */
void workbench_combine(const struct workbench *bench, struct gpu_batch *batch, char *out,
                       const char *left, const char *right, int64_t length);
