#include "base/memory.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "base/inject.h"

static void *checked(void *memory, size_t size) {
    if (!memory || inject_no_memory())
        error_fatal("give the job more memory, or raise `ulimit -v`",
                    "no memory is left for %zu more bytes", size);
    return memory;
}

NOINLINE void *memory_allocate(size_t size) {
    return checked(malloc(size ? size : 1), size);
}

void *memory_zeroed(size_t count, size_t size) {
    return checked(calloc(count ? count : 1, size), count * size);
}

/* calloc writes its zeros wherever it does not know the pages to be fresh. */
void *memory_sparse(size_t count, size_t size) {
    char *memory = memory_zeroed(count, size);
    size_t page = (size_t)getpagesize(), skipped = -(uintptr_t)memory % page;
    if (count * size >= skipped + page)
        madvise(memory + skipped, (count * size - skipped) / page * page, MADV_DONTNEED);
    return memory;
}

void *memory_resize(void *memory, size_t count, size_t size) {
    return checked(reallocarray(memory, count ? count : 1, size), count * size);
}

void *memory_duplicate(const void *bytes, size_t size) {
    void *copy = memory_allocate(size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *memory_copy_text(const char *text) {
    return memory_duplicate(text, strlen(text) + 1);
}

char *memory_format(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text, strlen(format));
}
