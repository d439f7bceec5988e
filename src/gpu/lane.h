/* lane.h - what we keep in one of the program's contexts. It is never given back, since that would
 * wait for the program's kernels; it goes with the context. Any thread may call. */
#pragma once

#include "gpu/batch.h"

/* Objects that are kept for reuse, linked by their first words. */
struct spare {
    struct spare *next;
};

struct lane {
    void *context;
    unsigned long long context_id; /* a context that is reset keeps its address, but not this */
    void *streams[GPU_QUEUES];
    struct spare *rooms, *batches;
    void *kernel;
    bool kernel_tried;
    struct lane *next;
};

struct lane *lane_of(void *context);

/* NULL when the list is empty. */
void *lane_take_spare(struct spare **list);
void lane_give_spare(struct spare **list, void *object);

/* GPU_ROOM bytes of pinned memory, at the same address on the device. Give it to lane->rooms. */
void *lane_take_room(struct lane *lane);

/* The kernel of gather.h, or NULL where the driver cannot compile it. */
void *lane_kernel(struct lane *lane);
