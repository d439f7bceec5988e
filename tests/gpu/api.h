/* api.h - the CUDA driver's calls that the tests make, beyond those of src/gpu/driver.h. */
#pragma once

#include "../../src/gpu/driver.h"

/* clang-format off */
#define PROGRAM_CALLS(CALL)                                                                        \
    CALL(start, cuInit, (unsigned flags))                                                          \
    CALL(count_devices, cuDeviceGetCount, (int *count))                                            \
    CALL(reset_primary, cuDevicePrimaryCtxReset_v2, (int device))                                  \
    CALL(current_context, cuCtxGetCurrent, (void **context))                                       \
    CALL(await_context, cuCtxSynchronize, (void))                                                  \
    CALL(allocate_managed, cuMemAllocManaged, (void **memory, size_t size, unsigned flags))        \
    CALL(allocate_pooled, cuMemAllocAsync, (void **memory, size_t size, void *stream))             \
    CALL(free, cuMemFree_v2, (void *memory))                                                       \
    CALL(free_pinned, cuMemFreeHost, (void *memory))                                               \
    CALL(copy_blocking, cuMemcpy, (void *to, const void *from, size_t length))
/* clang-format on */

enum { DRIVER_MEMORY_HOST = 1, DRIVER_ATTACH_GLOBAL = 1 };
