/* runtime.h - membership of the job and messaging in it, shared by the world and by sessions. */
#pragma once

#include "base/error.h"
#include "msg/context.h"

/* Starts the runtime for its first user. It waits for no other rank. */
enum error runtime_acquire(void);

/* For the last user: delivers what was sent, waits for all ranks and leaves the job. */
void runtime_release(void);

/* The context of all the job's ranks, or NULL while the runtime is not running. */
struct context *runtime_context(void);
