/* runtime.h - membership of the job and messaging in it, shared by the world and by sessions.
 *
 * It starts with its first user and stops only when the process exits, so that a session can begin
 * at any time without a word to the other ranks. With no user it is idle, and an exit is clean. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "msg/context.h"

/* The world model, if it is running, and the open sessions. It may be read without the lock. */
extern atomic_int runtime_users;

/* Under mpiexec it waits for no other rank. With all_ranks, each of them must make this call. */
enum error runtime_acquire(bool all_ranks);

/* Delivers what was sent. The last user also waits for the processes of connected jobs.
 * With all_ranks, every rank of the job makes this call and waits for the others. */
void runtime_release(bool all_ranks);

/* The context of all the job's ranks, or NULL until the runtime has started. */
struct context *runtime_context(void);
