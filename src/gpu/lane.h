/* lane.h - what we keep in one of the program's contexts. It is never given back, since that would
 * wait for the program's kernels; it goes with the context. Any thread may call. */
#pragma once

#include "gpu/batch.h"
#include "gpu/combine.h"

/* Objects that are kept for reuse, linked by their first words. */
struct spare {
    struct spare *next;
};

struct kernel {
    void *function;
    bool tried;
};

struct lane {
    void *context;
    unsigned long long context_id; /* a context that is reset keeps its address, but not this */
    void *streams[GPU_QUEUES];
    struct spare *rooms, *batches;
    struct kernel gatherer, combiners[COMBINE_OPS][COMBINE_NUMBERS];
    char *bench; /* workbench.h's memory */
    bool bench_is_taken;
    struct lane *next;
};

struct lane *lane_of(void *context);

/* NULL when the list is empty. */
void *lane_take_spare(struct spare **list);
void lane_give_spare(struct spare **list, void *object);

/* GPU_ROOM bytes of pinned memory, at the same address on the device. Give it to lane->rooms. */
void *lane_take_room(struct lane *lane);

/* The function of one of the lane's kernels, or NULL where the driver cannot compile it. It tries
 * once. */
void *lane_compile(struct lane *lane, struct kernel *kernel, const char *source, const char *name);
