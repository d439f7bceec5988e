/* batch.h - copies that a device makes in the background, on a stream of ours. Fill a batch, submit
 * it, see it done, and release it. Any thread may do so, with or without a current context; a batch
 * belongs to one at a time. A failure of the driver ends the job. */
#pragma once

#include "gpu/place.h"

enum { GPU_ROOM = 1 << 20 };

/* The batches of a queue run in order. One that its caller waits for passes long transfers. */
enum gpu_queue { GPU_AWAITED, GPU_OUTGOING, GPU_INCOMING, GPU_QUEUES };

/* So many rows of width bytes. The pitches lead from one row to the next, and may be anything. */
struct gpu_rows {
    char *to;
    const char *from;
    int64_t width, count;
    int64_t to_pitch, from_pitch;
};

struct gpu_batch;

struct gpu_batch *gpu_begin(const struct gpu_place *place, enum gpu_queue queue);

/* GPU_ROOM bytes of pinned host memory, the same each time, which last until the release. */
char *gpu_room(struct gpu_batch *batch);

/* Addresses lie in a room, or in device memory that the batch's context can reach; those of
 * gpu_copy, on any device. The copies of one batch may run in any order. */
void gpu_copy(struct gpu_batch *batch, char *to, const char *from, int64_t length);
void gpu_copy_rows(struct gpu_batch *batch, const struct gpu_rows *rows);

/* Runs a kernel after what has been launched in the batch so far. */
void gpu_launch(struct gpu_batch *batch, void *kernel, int64_t blocks, unsigned threads,
                void **arguments);

void gpu_submit(struct gpu_batch *batch);
bool gpu_is_done(struct gpu_batch *batch);
void gpu_await(struct gpu_batch *batch);

/* It is done, or has no copies. */
void gpu_release(struct gpu_batch *batch);
