/* absence.h - for tests in which rank 0 sends while it is outside MPI. */
#pragma once

#include <sys/uio.h>
#include <unistd.h>

#include "check.h"

enum { PATIENCE_MILLISECONDS = 30000 };

/* Whether rank 1 can fetch a long message without rank 0's help. Collective. */
static inline int can_fetch(void) {
    struct {
        long process;
        void *address;
    } sender = {getpid(), &world_size};
    MPI_Bcast(&sender, sizeof sender, MPI_BYTE, 0, MPI_COMM_WORLD);
    int copy = 0;
    struct iovec here = {&copy, sizeof copy}, there = {sender.address, sizeof copy};
    int can = process_vm_readv((pid_t)sender.process, &here, 1, &there, 1, 0) == sizeof copy;
    MPI_Bcast(&can, 1, MPI_INT, 1, MPI_COMM_WORLD);
    const char *network = getenv("MUSTER_NET");
    return can && (!network || strcmp(network, "auto") == 0);
}

/* Outside MPI, ranks signal through a file. */
static inline void raise_flag(const char *name) {
    FILE *file = fopen(name, "w");
    CHECK(file && fclose(file) == 0);
}

static inline void await_flag(const char *name) {
    for (int waited = 0; unlink(name) != 0; waited++) {
        CHECK(waited < PATIENCE_MILLISECONDS);
        usleep(1000);
    }
}
