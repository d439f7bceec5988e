/* remote.h - puts and gets that go by RDMA, past a channel's packets and the target's CPU.
 * Accumulates never do: an adapter's atomics are not atomic against a CPU's. */
#pragma once

#include "rma/channel.h"

/* Lets peers on the fabric at this rank's part, and says where it is. Its address is 0 if that
 * cannot be. */
struct remote remote_open_window(struct window *window);
void remote_close_window(struct window *window);

/* For a channel of a window that has remotes. As channel_put or channel_get; but false, with
 * nothing done, if packets are better or the only way. */
bool remote_access(struct channel *channel, bool writes, const struct buffer *local,
                   const struct buffer *target, struct request **request);
