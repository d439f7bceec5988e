/* substitute.h - puts Muster in place of the MPI that a program was linked with.
 *
 * The work is done inside each process by a small module that the dynamic loader consults before
 * it looks for a library (substitute_audit_main.c). That wins over any RPATH, and reaches through
 * wrapper scripts and dlopen. This side decides whether a program needs the module. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* Amends the environment of one program. Call it once per program, on the host that runs it.
 *
 * path is the program's file, as found on PATH; one that cannot be read is no error here.
 * *environment is a NULL-ended array of NAME=value. It is left untouched, and *environment is
 * pointed at a new array that shares its strings and lasts as long as the process.
 * keep_mpi leaves the program on its own MPI.
 *
 * Fails, with a cause and a fix, when the program must not start: it needs a part of its MPI for
 * which Muster has no stand-in, or keep_mpi is asked for a program of Open MPI. */
enum error substitute_prepare(const char *path, bool keep_mpi, char ***environment);
