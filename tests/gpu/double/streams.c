#include <stdlib.h>
#include <string.h>

#include "../../../src/gpu/combine.h"
#include "../../../src/gpu/gather.h"
#include "double.h"

enum { QUERIES_BEFORE_WORK = 3, LONGEST_PITCH = 0x7fffffff, DEVICE_PITCH = 512, WARP = 32 };

struct function {
    unsigned long long context_id;
    bool gathers;
    struct combination combination; /* if it does not */
};

/* A copy of rows, or a launch on count pieces or numbers. */
struct work {
    char *to;
    const char *from;
    size_t width, count, to_pitch, from_pitch;
    const struct function *function;
    const char *right;
    char *staged; /* stands for from */
    struct work *next;
};

struct stream {
    struct context *context;
    unsigned long long context_id;
    struct work *first, *last;
    long given, done;
    struct stream *next;
};

struct event {
    unsigned long long context_id;
    struct stream *stream;
    long position;
    int queries;
};

static struct stream *streams, default_streams[DEVICES];
static long operations;

long double_operations(void) {
    return operations;
}

/* Kernels reach only pinned memory and that of their own device, or what was opened for it. */
static char *reach(const char *address, size_t length, const struct context *of_kernel) {
    const struct allocation *found = allocation_of(address, length);
    if (!found || (of_kernel && found->kind != PINNED && found->context != of_kernel))
        misuse("the device is sent to an address that it cannot reach");
    return found->bytes + (address - found->base);
}

static size_t span(size_t width, size_t count, size_t pitch) {
    return (count - 1) * pitch + width;
}

/* Signed numbers add and multiply as unsigned ones do. */
#define COMBINE(type, arithmetic)                                                                  \
    for (size_t i = 0; i < work->count; i++) {                                                     \
        type a = ((type *)left)[i], b = ((type *)right)[i];                                        \
        ((type *)out)[i] = op == COMBINE_SUM       ? (type)((arithmetic)a + (arithmetic)b)         \
                           : op == COMBINE_PRODUCT ? (type)((arithmetic)a * (arithmetic)b)         \
                           : (op == COMBINE_MAX ? a > b : a < b) ? a                               \
                                                                 : b;                              \
    }                                                                                              \
    return

/* NOLINTNEXTLINE(readability-function-cognitive-complexity): one loop, for six types */
static void combine(const struct work *work, const struct context *context) {
    struct combination combination = work->function->combination;
    enum combine_op op = combination.op;
    size_t width = (size_t)combine_width(combination), length = work->count * width;
    if (((uintptr_t)work->to | (uintptr_t)work->from | (uintptr_t)work->right) % width)
        misuse("a kernel is given a misaligned address");
    char *out = reach(work->to, length, context), *left = reach(work->from, length, context);
    char *right = reach(work->right, length, context);
    switch (combination.number) {
    case COMBINE_F32:
        COMBINE(float, float);
    case COMBINE_F64:
        COMBINE(double, double);
    case COMBINE_S32:
        COMBINE(int32_t, uint32_t);
    case COMBINE_S64:
        COMBINE(int64_t, uint64_t);
    case COMBINE_U32:
        COMBINE(uint32_t, uint32_t);
    default:
        COMBINE(uint64_t, uint64_t);
    }
}

static void perform(const struct work *work, const struct context *context) {
    if (work->function && !work->function->gathers) {
        combine(work, context);
        return;
    }
    if (work->function) {
        const struct gather_piece *table =
            (void *)reach(work->from, work->count * sizeof *table, context);
        for (size_t i = work->count; i--;)
            memcpy(reach(table[i].to, table[i].length, context),
                   reach(table[i].from, table[i].length, context), table[i].length);
        return;
    }
    char *to = reach(work->to, span(work->width, work->count, work->to_pitch), NULL);
    const char *from =
        work->staged ? work->staged
                     : reach(work->from, span(work->width, work->count, work->from_pitch), NULL);
    for (size_t i = 0; i < work->count; i++)
        memmove(to + i * work->to_pitch, from + i * work->from_pitch, work->width);
}

static void run_until(struct stream *stream, long position) {
    for (; stream->done < position; stream->done++) {
        struct work *work = stream->first;
        stream->first = work->next;
        perform(work, stream->context);
        free(work->staged);
        free(work);
    }
}

static void enqueue(struct stream *stream, struct work value) {
    struct work *work = malloc(sizeof *work);
    *work = value;
    *(stream->first ? &stream->last->next : &stream->first) = work;
    stream->last = work;
    stream->given++;
}

static struct stream *default_stream(void) {
    default_streams[current()->device].context = current();
    return &default_streams[current()->device];
}

void finish_work_of(const struct context *context) {
    run_until(&default_streams[context->device], default_streams[context->device].given);
    for (struct stream *stream = streams; stream; stream = stream->next)
        if (stream->context == context)
            run_until(stream, stream->given);
}

bool is_in_use(const struct allocation *allocation) {
    for (const struct stream *stream = streams; stream; stream = stream->next)
        for (const struct work *work = stream->first; work; work = work->next)
            if (allocation_of(work->to, 1) == allocation ||
                allocation_of(work->from, 1) == allocation)
                return true;
    return false;
}

static struct stream *own_stream(void *handle) {
    struct stream *stream = handle;
    if (!handle || handle == DRIVER_DEFAULT_STREAM)
        misuse("work is put on the program's default stream");
    if (stream->context_id != current()->id)
        misuse("a stream is used in another context, or after a reset");
    return stream;
}

int cuStreamCreate(void **handle, unsigned flags) {
    ENTER(true);
    if (flags != DRIVER_STREAM_NON_BLOCKING)
        misuse("a stream would wait for the program's kernels");
    struct stream *stream = malloc(sizeof *stream);
    *stream = (struct stream){current(), current()->id, .next = streams};
    *handle = streams = stream;
    return 0;
}

int cuStreamQuery(void *handle) {
    ENTER(true);
    struct stream *stream = handle == DRIVER_DEFAULT_STREAM ? default_stream() : own_stream(handle);
    bool was_idle = !stream->first;
    run_until(stream, stream->given);
    return was_idle ? 0 : DRIVER_NOT_READY;
}

int cuEventCreate(void **handle, unsigned flags) {
    ENTER(true);
    struct event *event = *handle = malloc(sizeof *event);
    *event = (struct event){.context_id = current()->id};
    return flags & ~DRIVER_EVENT_WITHOUT_TIMING ? DRIVER_INVALID_VALUE : 0;
}

int cuEventRecord(void *handle, void *stream) {
    ENTER(true);
    struct event *event = handle;
    if (event->context_id != current()->id)
        return INVALID_HANDLE;
    *event = (struct event){current()->id, own_stream(stream), own_stream(stream)->given, 0};
    return 0;
}

static int end_event(struct event *event) {
    if (!event->stream)
        misuse("an event is awaited that was never recorded");
    run_until(own_stream(event->stream), event->position);
    return 0;
}

int cuEventQuery(void *event) {
    ENTER(true);
    return ++((struct event *)event)->queries <= QUERIES_BEFORE_WORK ? DRIVER_NOT_READY
                                                                     : end_event(event);
}

int cuEventSynchronize(void *event) {
    ENTER(true);
    return end_event(event);
}

static int enqueue_copy(void *stream, struct work copy) {
    const struct allocation *to = allocation_of(copy.to, 1), *from = allocation_of(copy.from, 1);
    if (!to || !from)
        misuse("an asynchronous copy has pageable memory");
    if (!allocation_of(copy.to, span(copy.width, copy.count, copy.to_pitch)) ||
        !allocation_of(copy.from, span(copy.width, copy.count, copy.from_pitch)))
        return DRIVER_INVALID_VALUE;
    /* Between devices, only the pitches of cuMemAllocPitch are sure to work. */
    if (to->kind != PINNED && from->kind != PINNED &&
        (copy.to_pitch | copy.from_pitch) % DEVICE_PITCH)
        return DRIVER_INVALID_VALUE;
    enqueue(own_stream(stream), copy);
    operations++;
    return 0;
}

int cuMemcpyAsync(void *to, const void *from, size_t length, void *stream) {
    ENTER(true);
    return enqueue_copy(stream, (struct work){to, from, length, .count = 1});
}

static bool is_valid(const struct driver_plane *plane, size_t width) {
    return plane->memory_type == DRIVER_MEMORY_UNIFIED && !plane->x && !plane->y &&
           plane->pitch >= width && plane->pitch <= LONGEST_PITCH;
}

int cuMemcpy2DAsync_v2(const struct driver_rows *rows, void *stream) {
    ENTER(true);
    if (!is_valid(&rows->from, rows->width) || !is_valid(&rows->to, rows->width))
        return DRIVER_INVALID_VALUE;
    return enqueue_copy(stream, (struct work){(char *)rows->to.address, rows->from.address,
                                              rows->width, rows->height, rows->to.pitch,
                                              .from_pitch = rows->from.pitch});
}

/* Towards the device it returns early, unless the memory or context has been made synchronous. */
int cuMemcpy(void *to, const void *from, size_t length) {
    ENTER(true);
    struct stream *stream = default_stream();
    run_until(stream, stream->given);
    const char *source = allocation_of(from, 1) ? reach(from, length, NULL) : from;
    const struct allocation *target = allocation_of(to, 1);
    if (target && target->kind != PINNED && !target->synchronous &&
        !(current()->flags & DRIVER_CONTEXT_SYNC_MEMOPS))
        enqueue(stream, (struct work){to, from, length, 1,
                                      .staged = memcpy(malloc(length), source, length)});
    else
        memcpy(target ? reach(to, length, NULL) : to, source, length);
    return 0;
}

/* It runs no PTX, but does what the kernels that it knows are meant to. */
int cuModuleLoadData(void **module, const void *image) {
    ENTER(true);
    struct function *function = *module = malloc(sizeof *function);
    *function = (struct function){current()->id, .gathers = strcmp(image, GATHER_SOURCE) == 0};
    for (int i = 0; i < COMBINE_OPS * COMBINE_NUMBERS && !function->gathers; i++) {
        char source[COMBINE_SOURCE_SIZE];
        function->combination = (struct combination){i / COMBINE_NUMBERS, i % COMBINE_NUMBERS};
        combine_write_source(source, function->combination);
        if (strcmp(image, source) == 0)
            return 0;
    }
    return function->gathers ? 0 : INVALID_PTX;
}

int cuModuleGetFunction(void **function, void *module, const char *name) {
    ENTER(true);
    *function = module;
    bool gathers = ((struct function *)module)->gathers;
    return strcmp(name, gathers ? GATHER_NAME : COMBINE_NAME) == 0 ? 0 : NOT_FOUND;
}

int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   void *stream, void **arguments, void **extra) {
    ENTER(true);
    struct work work = {.function = function};
    bool gathers = work.function->gathers;
    if (work.function->context_id != current()->id)
        return INVALID_HANDLE;
    if (!grid_x || grid_y * grid_z * block_y * block_z != 1 || shared_bytes || extra ||
        block_x != (gathers ? GATHER_BLOCK_THREADS : COMBINE_BLOCK_THREADS))
        return DRIVER_INVALID_VALUE;
    if (!gathers) {
        work.to = *(char **)*arguments++;
        work.right = *(char **)arguments[1];
    }
    work.from = *(char **)arguments[0];
    size_t count = *(unsigned *)arguments[gathers ? 1 : 2];
    size_t reached = (size_t)grid_x * block_x / (gathers ? WARP : 1);
    work.count = count < reached ? count : reached;
    enqueue(own_stream(stream), work);
    operations++;
    return 0;
}
