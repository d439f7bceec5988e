/* shared.h - a file's shared pointer, in etypes. It lives in the memory of the file's first rank,
 * which need not be inside MPI for the others to use it. */
#pragma once

#include "io/file.h"

/* Collective, on the communicator that opens the file. The pointer starts at the individual one. */
enum error shared_open(struct file *file, struct comm *comm);
void shared_close(struct file *file);

/* Adds to the pointer in one step, and returns what it was. */
int64_t shared_add(struct file *file, int64_t amount);

/* Collective, once every rank has ended its uses of the pointer: sets it, and returns what it was.
 */
int64_t shared_move(struct file *file, int64_t pointer);
