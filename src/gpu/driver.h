/* driver.h - the part of the CUDA driver API that we call, declared here so that the build needs no
 * CUDA. tests/gpu/declarations.cpp compares all of it with cuda.h. Device addresses are pointers.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { DRIVER_INVALID_VALUE = 1, DRIVER_NOT_READY = 600 };

enum {
    POINTER_CONTEXT = 1,
    POINTER_MEMORY_TYPE = 2,
    POINTER_SYNC_MEMOPS = 6,
    POINTER_BUFFER_ID = 7,
    POINTER_IS_MANAGED = 8,
    POINTER_DEVICE_ORDINAL = 9,
    POINTER_IS_IPC_CAPABLE = 10,
    POINTER_RANGE_START = 11,
    POINTER_RANGE_SIZE = 12,
};

enum {
    DRIVER_MEMORY_DEVICE = 2,
    DRIVER_MEMORY_UNIFIED = 4,
    DRIVER_STREAM_NON_BLOCKING = 1,
    DRIVER_EVENT_WITHOUT_TIMING = 2,
    DRIVER_PINNED_PORTABLE = 1,
    DRIVER_PINNED_MAPPED = 2,
    DRIVER_IPC_ENABLE_PEERS = 1,
    DRIVER_CONTEXT_MAP_HOST = 8, /* always in effect, and not among those that may be set */
    DRIVER_CONTEXT_SYNC_MEMOPS = 0x80,
};

#define DRIVER_DEFAULT_STREAM ((void *)1)

struct driver_handle {
    char bytes[64];
};

/* One side of a two-dimensional copy. */
struct driver_plane {
    size_t x, y;
    int memory_type;
    const void *host, *address, *array;
    size_t pitch;
};

struct driver_rows {
    struct driver_plane from, to;
    size_t width, height;
};

/* CALL(member, symbol, parameters). Each returns 0 or an error number. */
/* clang-format off */
#define DRIVER_CALLS(CALL)                                                                         \
    CALL(error_name, cuGetErrorName, (int error, const char **name))                               \
    CALL(error_text, cuGetErrorString, (int error, const char **text))                             \
    CALL(get_attributes, cuPointerGetAttributes,                                                   \
         (unsigned count, int *attributes, void **values, const void *address))                    \
    CALL(set_attribute, cuPointerSetAttribute,                                                     \
         (const void *value, int attribute, const void *address))                                  \
    CALL(get_device, cuDeviceGet, (int *device, int ordinal))                                      \
    CALL(retain_primary, cuDevicePrimaryCtxRetain, (void **context, int device))                   \
    CALL(push_context, cuCtxPushCurrent_v2, (void *context))                                       \
    CALL(pop_context, cuCtxPopCurrent_v2, (void **context))                                        \
    CALL(get_flags, cuCtxGetFlags, (unsigned *flags))                                              \
    CALL(create_stream, cuStreamCreate, (void **stream, unsigned flags))                           \
    CALL(query_stream, cuStreamQuery, (void *stream))                                              \
    CALL(create_event, cuEventCreate, (void **event, unsigned flags))                              \
    CALL(record_event, cuEventRecord, (void *event, void *stream))                                 \
    CALL(query_event, cuEventQuery, (void *event))                                                 \
    CALL(await_event, cuEventSynchronize, (void *event))                                           \
    CALL(allocate, cuMemAlloc_v2, (void **memory, size_t size))                                    \
    CALL(allocate_pinned, cuMemHostAlloc, (void **memory, size_t size, unsigned flags))            \
    CALL(copy, cuMemcpyAsync, (void *to, const void *from, size_t length, void *stream))           \
    CALL(copy_rows, cuMemcpy2DAsync_v2, (const struct driver_rows *rows, void *stream))            \
    CALL(load_module, cuModuleLoadData, (void **module, const void *image))                        \
    CALL(get_function, cuModuleGetFunction, (void **function, void *module, const char *name))     \
    CALL(launch, cuLaunchKernel,                                                                   \
         (void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,     \
          unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream,                 \
          void **arguments, void **extra))                                                         \
    CALL(get_handle, cuIpcGetMemHandle, (struct driver_handle *handle, const void *base))          \
    CALL(open_handle, cuIpcOpenMemHandle_v2,                                                       \
         (char **base, struct driver_handle handle, unsigned flags))                               \
    CALL(close_handle, cuIpcCloseMemHandle, (void *base))
/* clang-format on */

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */
#define DRIVER_MEMBER(member, symbol, parameters) int(*member) parameters;
extern struct driver {
    DRIVER_CALLS(DRIVER_MEMBER)
    int (*context_id)(void *context, unsigned long long *id); /* NULL before CUDA 12 */
    int (*set_flags)(unsigned flags);                         /* NULL before CUDA 12.1 */
} driver;
#undef DRIVER_MEMBER

/* Takes the calls from a library that is loaded already, and keeps it loaded. False if it lacks
 * any, which a driver older than CUDA 11.1 does. */
bool driver_adopt(const char *path);

/* Ends the job with the driver's own words. action completes "CUDA could not". */
__attribute__((cold, noreturn)) void driver_fail(int error, const char *action);

static inline void driver_check(int error, const char *action) {
    if (error)
        driver_fail(error, action);
}

/* Between these two the context is the thread's current one, whatever it had before. */
void driver_enter(void *context);
void driver_leave(void);
