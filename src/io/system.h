/* system.h - requests to the file system, and what their failures mean to a user. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* A series of reads or of writes. It starts with only the first two members set. */
struct traffic {
    int fd;
    bool writing;
    int fault; /* the errno that stopped it, or 0 */
    int64_t requests, bytes;
};

/* Moves length bytes and returns how many it did: fewer only after a fault or at the end of the
 * file. The caller does not hold the library lock. */
int64_t system_move(struct traffic *traffic, char *bytes, int64_t length, int64_t offset);

/* Adds a series to the counters. The caller holds the lock. */
void system_count(const struct traffic *traffic);

/* Gives the size as the server knows it, and returns an errno. It lets go of the lock. */
int system_size(int fd, int64_t *size);

/* Records the cause of an errno, which may be 0, and returns its class. action completes "could
 * not"; rank is the one that met the fault, or UNDEFINED for this one. */
enum error fault_explain(int number, const char *action, const char *name, int rank);
