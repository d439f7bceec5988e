/* reduce_device.h - the long blocking allreduce of one host, once a rank whose data is on a device
 * has declined the board. */
#pragma once

#include "coll/coll.h"

/* Whether this rank would gain by declining. */
bool reduce_device_suits(const struct coll_operands *operands, struct context *context);

/* For every rank, whatever its memory and datatype. The operation is a predefined one. */
COLD enum error reduce_device_all(const struct coll_operands *operands, struct context *context);
