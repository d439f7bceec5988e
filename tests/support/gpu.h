/* gpu.h - memory of every kind for the tests, from whichever libcuda.so.1 the loader finds. The
 * driver is loaded on first need, and so after MPI_Init. No context is left current. */
#pragma once

#include <dlfcn.h>

#include "../gpu/api.h"
#include "check.h"

enum memory_kind { ON_HOST, ON_DEVICE, MANAGED, POOLED, PINNED, MEMORY_KINDS };

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */
#define GPU_MEMBER(member, symbol, parameters) int(*member) parameters;
static struct {
    DRIVER_CALLS(GPU_MEMBER)
    PROGRAM_CALLS(GPU_MEMBER)
    void *library, *context;
    int device;
} gpu;

#define CUDA(call) CHECK_EQUAL(gpu.call, 0)
#define GPU_RESOLVE(member, symbol, parameters) CHECK(gpu.member = dlsym(gpu.library, #symbol));

/* Ranks take the devices in turn, two each, so that pairs on one device and on two both occur. */
static inline void gpu_start(void) {
    if (gpu.library)
        return;
    gpu.library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!gpu.library)
        check_fail(__FILE__, __LINE__, "%s", dlerror());
    DRIVER_CALLS(GPU_RESOLVE)
    PROGRAM_CALLS(GPU_RESOLVE)
    int count = 0;
    CUDA(start(0));
    CUDA(count_devices(&count));
    CUDA(get_device(&gpu.device, world_rank / 2 % count));
    CUDA(retain_primary(&gpu.context, gpu.device));
}

/* It also sees that the library has left no context of its own behind. */
static inline void gpu_enter(void) {
    void *current = NULL;
    gpu_start();
    CUDA(current_context(&current));
    CHECK(!current);
    CUDA(push_context(gpu.context));
}

static inline void gpu_leave(void) {
    void *popped = NULL;
    CUDA(pop_context(&popped));
}

static inline void *gpu_allocate(enum memory_kind kind, size_t size) {
    void *memory = NULL;
    if (kind == ON_HOST)
        return check_allocate(size, 1);
    gpu_enter();
    if (kind == ON_DEVICE)
        CUDA(allocate(&memory, size));
    else if (kind == MANAGED)
        CUDA(allocate_managed(&memory, size, DRIVER_ATTACH_GLOBAL));
    else if (kind == POOLED)
        CUDA(allocate_pooled(&memory, size, NULL));
    else
        CUDA(allocate_pinned(&memory, size, DRIVER_PINNED_PORTABLE | DRIVER_PINNED_MAPPED));
    gpu_leave();
    return memory;
}

static inline void gpu_free(enum memory_kind kind, void *memory) {
    if (kind == ON_HOST) {
        free(memory);
        return;
    }
    gpu_enter();
    CHECK_EQUAL(kind == PINNED ? gpu.free_pinned(memory) : gpu.free(memory), 0);
    gpu_leave();
}

/* Neither waits for the library's streams, which would hide a call that completes too early. */
static inline void gpu_download(void *to, const void *from, size_t length) {
    gpu_enter();
    CUDA(copy_blocking(to, from, length));
    gpu_leave();
}

static inline void gpu_upload(void *to, const void *from, size_t length) {
    gpu_enter();
    CUDA(copy_blocking(to, from, length));
    while (gpu.query_stream(DRIVER_DEFAULT_STREAM) == DRIVER_NOT_READY)
        continue;
    gpu_leave();
}

/* One of the double's counts, or 0 with a real driver. */
static inline long gpu_double_count(const char *name) {
    long (*count)(void) = dlsym(gpu.library, name);
    return count ? count() : 0;
}
