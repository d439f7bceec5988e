#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "double.h"

enum { DEEPEST = 8 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool started;
static struct context primaries[DEVICES];
static _Thread_local struct context *stack[DEEPEST];
static _Thread_local int depth;

void misuse(const char *what) {
    fprintf(stderr, "the CUDA double was misused: %s\n", what);
    abort();
}

struct context *current(void) {
    return depth ? stack[depth - 1] : NULL;
}

int enter(const char *function, bool needs_context) {
    pthread_mutex_lock(&mutex);
    const char *failure = getenv("DOUBLE_FAILS");
    size_t length = strlen(function);
    if (failure && strncmp(failure, function, length) == 0 && failure[length] == ':')
        return (int)strtol(failure + length + 1, NULL, 10);
    if (!started)
        return NOT_INITIALIZED;
    if (needs_context && !current())
        return INVALID_CONTEXT;
    return needs_context && !current()->id ? CONTEXT_IS_DESTROYED : 0;
}

void unlock(const int *unused) {
    (void)unused;
    pthread_mutex_unlock(&mutex);
}

int cuInit(unsigned flags) {
    started = true;
    return flags ? DRIVER_INVALID_VALUE : 0;
}

static int describe(int error, const char **result, bool by_name) {
    static const struct {
        int error;
        const char *name, *text;
    } errors[] = {
        {DRIVER_INVALID_VALUE, "CUDA_ERROR_INVALID_VALUE", "invalid argument"},
        {OUT_OF_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"},
        {ILLEGAL_ADDRESS, "CUDA_ERROR_ILLEGAL_ADDRESS", "an illegal memory access was encountered"},
    };
    *result = NULL;
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
        if (errors[i].error == error)
            *result = by_name ? errors[i].name : errors[i].text;
    return *result ? 0 : DRIVER_INVALID_VALUE;
}

int cuGetErrorName(int error, const char **name) {
    return describe(error, name, true);
}

int cuGetErrorString(int error, const char **text) {
    return describe(error, text, false);
}

int cuDeviceGetCount(int *count) {
    ENTER(false);
    *count = DEVICES;
    return 0;
}

int cuDeviceGet(int *device, int ordinal) {
    ENTER(false);
    *device = ordinal;
    return (unsigned)ordinal < DEVICES ? 0 : INVALID_DEVICE;
}

int cuDevicePrimaryCtxRetain(void **context, int device) {
    static unsigned long long ids;
    ENTER(false);
    if (!primaries[device].id)
        primaries[device] = (struct context){device, .id = ++ids};
    *context = &primaries[device];
    return 0;
}

int cuDevicePrimaryCtxReset_v2(int device) {
    ENTER(false);
    finish_work_of(&primaries[device]);
    free_memory_of(&primaries[device]);
    primaries[device].id = 0;
    return 0;
}

int cuCtxGetId(void *context, unsigned long long *id) {
    ENTER(false);
    if (!context && !current())
        return INVALID_CONTEXT;
    *id = (context ? (struct context *)context : current())->id;
    return *id ? 0 : CONTEXT_IS_DESTROYED;
}

int cuCtxGetFlags(unsigned *flags) {
    ENTER(true);
    *flags = current()->flags;
    return 0;
}

int cuCtxSetFlags(unsigned flags) {
    ENTER(true);
    current()->flags = flags;
    return 0;
}

int cuCtxPushCurrent_v2(void *context) {
    ENTER(false);
    if (!context)
        return DRIVER_INVALID_VALUE;
    if (depth == DEEPEST)
        misuse("contexts are pushed and not popped");
    stack[depth++] = context;
    return 0;
}

int cuCtxPopCurrent_v2(void **context) {
    ENTER(false);
    if (!depth)
        return INVALID_CONTEXT;
    *context = stack[--depth];
    return 0;
}

int cuCtxGetCurrent(void **context) {
    ENTER(false);
    *context = current();
    return 0;
}

int cuCtxSynchronize(void) {
    ENTER(true);
    finish_work_of(current());
    return 0;
}
