/* substitute_rules.h - which libraries and variables belong to other MPIs. The launcher and the
 * loader's module share this, so it uses nothing of the C library. */
#pragma once

#include <stdbool.h>

#define SUBSTITUTE_MODULE "muster/substitute.so" /* under the folder of libraries */
#define SUBSTITUTE_LACK ", a part of its own MPI for which Muster has no stand-in"
#define SUBSTITUTE_FIX                                                                             \
    "rebuild it with Muster's compiler wrappers, or leave it on its own MPI (`mpiexec "            \
    "--keep-mpi` for the MPICH family, its own mpirun for Open MPI)"

struct foreign_library {
    const char *soname;
    const char *folder; /* of its stand-in, under the folder of libraries; ends in a slash */
    bool open_mpi;
};

/* The library whose soname, alone or with further version numbers, is the last part of path. */
const struct foreign_library *substitute_find_library(const char *path);

/* Whether path ends in a name like libmpi.so, which does not tell whose library it is. */
bool substitute_is_unversioned(const char *path);

/* Whether this NAME=value is one that only another MPI's launcher gives to its ranks. */
bool substitute_is_launcher_mark(const char *entry);

/* What follows prefix in text, or NULL when text starts otherwise. */
const char *substitute_after(const char *text, const char *prefix);

/* What follows the last slash, or all of path. */
const char *substitute_last_part(const char *path);
