/* devices.h - the extensions with which programs ask whether calls take device memory. */
#pragma once

#include "api/arguments.h"
#include "base/lock.h"
#include "gpu/presence.h"

/* Any thread may ask at any time, without the library lock. */
static inline int query_cuda_support(void) {
    lock_gate_enter();
    lock_enter();
    bool is_supported = gpu_is_supported();
    lock_leave();
    lock_gate_leave();
    return is_supported;
}

#ifdef MPIX_GPU_SUPPORT_CUDA
static inline enum error query_gpu_support(int type, bool *is_supported) {
    *is_supported = type == MPIX_GPU_SUPPORT_CUDA && gpu_is_supported();
    if (type == MPIX_GPU_SUPPORT_CUDA || type == MPIX_GPU_SUPPORT_ZE ||
        type == MPIX_GPU_SUPPORT_HIP)
        return ERROR_NONE;
    return reject_constant("gpu_type", type,
                           "MPIX_GPU_SUPPORT_CUDA, MPIX_GPU_SUPPORT_ZE or MPIX_GPU_SUPPORT_HIP");
}
#endif
