/* device.h - buffers in device memory. The kind of memory rides on the datatype: a device's buffer
 * has the twin of its datatype, which is the same but for never being dense or contiguous. So every
 * short cut that would touch the memory itself passes it by, at no cost to the host's buffers, and
 * buffer_read, buffer_write and buffer_copy reach it. Those wait for the device, which takes some
 * microseconds a call, so take long steps. A twin may be given a host address too. */
#pragma once

#include "gpu/batch.h"
#include "type/buffer.h"

/* Steps of this length make the cost of a call negligible. */
enum { DEVICE_STEP = GPU_ROOM };

/* The twin of a committed datatype, which lives as long as that does. Needs the library lock. */
struct datatype *device_twin(struct datatype *type);

COLD struct datatype *device_locate_slowly(const void *address, struct datatype *type);
COLD void device_locate_buffer_slowly(struct buffer *buffer);

/* For the program's own addresses, under the library lock. The datatype with which to reach the
 * elements at address; or the same change to a buffer. The first byte of the data decides. */
static ALWAYS_INLINE struct datatype *device_locate(const void *address, struct datatype *type) {
    return gpu_is_possible() ? device_locate_slowly(address, type) : type;
}

static ALWAYS_INLINE void device_locate_buffer(struct buffer *buffer) {
    if (gpu_is_possible())
        device_locate_buffer_slowly(buffer);
}

/* Whether a buffer is in device memory, and then the allocation of its first byte. With
 * buffer_is_device_run, that is all that a network card needs to reach it. */
bool device_find(const struct buffer *buffer, struct gpu_place *place);

/* Adds to a batch the copies between part of a buffer's stream and packed bytes, which are in a
 * room or on a device. Unless the buffer is one run, both must be within the batch's reach. */
void device_enqueue(struct gpu_batch *batch, const struct buffer *buffer, int64_t position,
                    char *packed, int64_t length, enum direction direction);

/* Whether a batch at the buffer's place can copy between it and a run at another. */
static inline bool device_reaches(const struct buffer *buffer, const struct gpu_place *place,
                                  const struct gpu_place *run) {
    return buffer_is_device_run(buffer) || place->context == run->context;
}

/* device_enqueue, in a batch of its own that is over when this returns. */
void device_move_now(const struct gpu_place *place, const struct buffer *buffer, char *packed,
                     int64_t length, enum direction direction);

/* For buffer.c: between a buffer with a twin and packed bytes on the host; between two buffers. */
void device_move(const struct buffer *buffer, int64_t position, char *packed, int64_t length,
                 enum direction direction);
void device_copy(const struct buffer *to, const struct buffer *from, int64_t length);
