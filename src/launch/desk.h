/* desk.h - where `muster ps` and `muster stack` reach a running job: an abstract socket, which is
 * no file and goes away with mpiexec. Each end checks that the other is the same user.
 *
 * The desk greets a caller with one packet. If the caller then sends any, it gets a view back. */
#pragma once

#include <stdint.h>

/* Takes the user's id. The job's follows. */
#define DESK_NAME_START "muster-desk.%u."

enum { DESK_VIEW_SIZE = 64 << 10 };

struct desk_greeting {
    int32_t pid; /* mpiexec's, as the user started it */
    int32_t size, host_count, seconds;
    char command[256];
};

/* At the root. A job runs without it if that fails. */
void desk_open(void);
