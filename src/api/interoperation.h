/* interoperation.h - what the library says about its ABI and about Fortran's types. */
#pragma once

#include <string.h>

#include "api/arguments.h"

/* Programs tell the standard ABI from the others by these. */
#ifdef MPI_ABI_VERSION
enum { ABI_MAJOR_VERSION = MPI_ABI_VERSION, ABI_MINOR_VERSION = MPI_ABI_SUBVERSION };
#else
enum { ABI_MAJOR_VERSION = -1, ABI_MINOR_VERSION = -1 };
#endif

/* *info stays NULL in a foreign ABI. */
enum error describe_abi(struct info **info);

/* Fortran's types are gfortran's from the start, so nobody can set them. */
enum error describe_fortran(struct info **info);
enum error describe_fortran_booleans(int size, void *true_value, void *false_value);
enum error reject_fortran_settings(void);
