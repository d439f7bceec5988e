/* bsend.h - the space that a user attaches for buffered sends. It is attached to a context or,
 * where context is NULL, to the process. A send uses its context's space, or else that of its
 * group's session, or else the process's. */
#pragma once

#include "msg/msg.h"

enum { BSEND_AUTOMATIC = -1 }; /* a size: as much as it takes */

enum error bsend_attach(struct context *context, void *address, int64_t size);

/* Waits until every message has left, and gives back what was attached. */
enum error bsend_detach(struct context *context, void **address, int64_t *size);

/* Sends a copy of data, and fails when the attached space could not hold it. */
enum error bsend_send(struct buffer data, struct envelope to);

/* Forgets the space of a context that no message uses any more. */
void bsend_forget(struct context *context);

/* A request that is done when the messages buffered so far have left. */
struct request *bsend_flush(struct context *context);
