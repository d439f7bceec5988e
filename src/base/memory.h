/* memory.h - heap memory for our own use. These calls end the job when none is left, so they never
 * return NULL. Release the memory with free. */
#pragma once

#include <stdlib.h>

#include "base/compiler.h"

__attribute__((malloc, returns_nonnull)) void *memory_allocate(size_t size);
__attribute__((malloc, returns_nonnull)) void *memory_zeroed(size_t count, size_t size);
/* Zeroed too, for a large table of which only the pages that are written should cost memory. */
__attribute__((malloc, returns_nonnull)) void *memory_sparse(size_t count, size_t size);
__attribute__((returns_nonnull)) void *memory_resize(void *memory, size_t count, size_t size);
__attribute__((malloc, returns_nonnull)) void *memory_duplicate(const void *bytes, size_t size);
__attribute__((malloc, returns_nonnull)) char *memory_copy_text(const char *text);
__attribute__((malloc, returns_nonnull))
PRINTF_LIKE(1) char *memory_format(const char *format, ...);
