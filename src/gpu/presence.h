/* presence.h - whether the program has loaded the CUDA driver. We never load it ourselves, and the
 * program may do so at any time. The caller holds the library lock.
 *
 * The loader keeps its libraries in a list, and appends each new one. So while the link of the last
 * one is NULL nothing has come, and testing that word is all that a call pays. */
#pragma once

#include <stdbool.h>

#include "base/compiler.h"

extern void *const volatile *gpu_tripwire;

/* False: no address is a device's. True: ask gpu_is_loaded. */
static ALWAYS_INLINE bool gpu_is_possible(void) {
    return unlikely(*gpu_tripwire);
}

bool gpu_is_loaded(void);

/* Whether calls would take device memory: the driver is loaded, or this host has one to load. */
bool gpu_is_supported(void);
