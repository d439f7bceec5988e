/* reach.h - a sharer's private memory, read and written through the kernel without its help.
 * That takes a system call, so packets are quicker while the sharer is there to serve them. */
#pragma once

#include "rma/update.h"

/* The peer through which to pull data, which lies in a member's memory, or NULL when packets are
 * better or the only way. An ordered access must not overtake earlier ones. */
const struct peer *reach_choose(struct window *window, int rank, const struct buffer *data,
                                bool ordered);

/* Copy length bytes to or from an address there. False, with errno set, on failure. */
bool reach_put(const struct peer *peer, const char *address, const struct buffer *from,
               int64_t length);
bool reach_get(const struct peer *peer, const char *address, const struct buffer *to,
               int64_t length);

/* A put (outwards) or get between device memory here and a member's, through CUDA IPC. False: it
 * must go by packets. */
COLD bool reach_device(struct window *window, int rank, struct buffer there,
                       const struct buffer *here, int64_t length, bool outwards);
