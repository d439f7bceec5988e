/* wrapper_fortran.h - what mpifort must know about the user's compiler. A compiler reads only its
 * own module files, so one that did not build Muster gets a set of its own, in the user's cache. */
#pragma once

#include <stdbool.h>

/* The library in a cached folder, with what the compiler made of the modules' types. */
#define FORTRAN_MODULE_LIBRARY "muster_modules"

struct fortran_compiler {
    const char *cached_modules; /* a folder, or NULL when the installed ones serve */
    bool rejects_mixed_buffers; /* as gfortran does from version 10 on, unless it is told not to */
};

/* command is the compiler's words, ending in NULL. When the modules cannot be built this says why
 * and goes on, since a program that includes mpif.h does not need them. */
struct fortran_compiler fortran_prepare(const char *const *command);
