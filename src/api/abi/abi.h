/* abi.h - the ABI that this copy of the api layer is compiled for: its mpi.h and its page of
 * conversions. Each page defines:
 *   ABI_TITLE              its name, for people
 *   ABI_HANDLE_MARK        added to kind and number in a handle, to tell it from predefined ones
 *   ABI_FORGIVES_ALIASING  whether programs may pass one buffer as both sides of a collective
 *   ABI_FORGIVES_BYTE_ARITHMETIC  whether a collective may add or compare MPI_BYTE
 *   ABI_FORGIVES_FILETYPES whether the displacements of a file view may go backward
 *   status_length, status_is_cancelled, status_set_hidden   a status's private members
 *   abi_handle_to_integer, abi_handle_from_integer          c2f and f2c, toint and fromint */
#pragma once

#include <abi_lists.h>
#include <mpi.h>
#include <stdbool.h>

/* Any handle as a number, and back. */
#define HANDLE_BITS(handle) ((uint64_t)(intptr_t)(handle))
#define HANDLE_AS(type, bits) ((type)(intptr_t)(bits))

#define EXPORTED __attribute__((visibility("default")))

#if defined(ABI_MPICH)
#include "api/abi/mpich/conversions.h"
#elif defined(ABI_OMPI)
#include "api/abi/ompi/conversions.h"
#else
#include "api/abi/standard/conversions.h"
#endif

#ifndef ABI_OMPI
/* Where every handle fits an int, a cast converts it. */
static inline int abi_handle_to_integer(uint64_t bits) {
    return (int)bits;
}

static inline uint64_t abi_handle_from_integer(int kind, int integer) {
    (void)kind;
    return HANDLE_BITS(integer);
}
#endif

/* The copy callback that keeps a value as it is, which the foreign ABIs export as a function. */
static inline int abi_keep_attribute(void *value, void *copy, int *keep) {
    *(void **)copy = value;
    *keep = 1;
    return MPI_SUCCESS;
}
