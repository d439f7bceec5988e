/* world.h - MPI_Init and MPI_Finalize: the predefined communicators, on top of the runtime. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"

enum world_phase { WORLD_UNSTARTED, WORLD_RUNNING, WORLD_FINALIZED };

/* Any thread may read it without the library lock. */
extern _Atomic enum world_phase world_phase;

/* Acquires the runtime and opens the world and self communicators.
 * Fails when it has been called before. */
enum error world_start(void);

/* Deletes the attributes of MPI_COMM_SELF and then the world's, while all of MPI still works, and
 * releases the runtime. When a callback fails, so does this call, and the world keeps running. */

/* last_act runs after the program's callbacks, while the world can still communicate. */
enum error world_stop(void (*last_act)(void));
