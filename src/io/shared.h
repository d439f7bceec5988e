/* shared.h - a file's shared pointer, in etypes. It lives in the memory of the file's first rank,
 * which need not be inside MPI for the others to use it. Few programs do, so on one host it is a
 * page that each of the others maps on first use. Anywhere else it is a window. */
#pragma once

#include "comm/comm.h"
#include "job/annex.h"

struct file;

/* It starts zeroed. */
struct shared_pointer {
    struct annex annex;
    _Atomic int64_t *mapped;
    struct window *window;
};

/* Starts the pointer at this value. The first rank may return something above 0 for the others. */
int64_t shared_offer(struct file *file, int64_t pointer);

/* Collective, on the communicator that opens the file. pointer and offer are the first rank's. */
enum error shared_open(struct file *file, struct comm *comm, int64_t pointer, int64_t offer);

/* Collective after shared_open, once every rank has ended its uses of the pointer. */
void shared_close(struct file *file);

/* Adds to the pointer in one step, and returns what it was. */
int64_t shared_add(struct file *file, int64_t amount);

/* Collective, once every rank has ended its uses of the pointer: sets it, and returns the old. */
int64_t shared_move(struct file *file, int64_t pointer);
