/* procedures.h - the Fortran procedures that have no C function behind them. The generated source
 * includes this, and exports each under the names that its ABI has for it. */
#pragma once

#include <string.h>

#include "fortran/arguments.h"

/* Only the assembler refers to most of these functions. */
#define PROCEDURE __attribute__((used)) static

/* The predefined attribute callbacks. */
PROCEDURE void copy_nothing(int *owner, int *keyval, void *state, void *value, void *copy,
                            int *keep, int *code) {
    (void)owner, (void)keyval, (void)state, (void)value, (void)copy;
    *keep = 0;
    *code = MPI_SUCCESS;
}

#define COPY_PROCEDURE(name, integer)                                                              \
    PROCEDURE void name(int *owner, int *keyval, void *state, const integer *value, integer *copy, \
                        int *keep, int *code) {                                                    \
        (void)owner, (void)keyval, (void)state;                                                    \
        *copy = *value;                                                                            \
        *keep = 1;                                                                                 \
        *code = MPI_SUCCESS;                                                                       \
    }
COPY_PROCEDURE(copy_integer, int)
COPY_PROCEDURE(copy_address, MPI_Aint)

PROCEDURE void delete_nothing(int *owner, int *keyval, void *value, void *state, int *code) {
    (void)owner, (void)keyval, (void)value, (void)state;
    *code = MPI_SUCCESS;
}

/* MPI_F_SYNC_REG works by being opaque, and MPI_CONVERSION_FN_NULL by its address. */
PROCEDURE void do_nothing(void) {}

PROCEDURE int are_equal(const int *left, const int *right) {
    return *left == *right;
}

PROCEDURE int are_unequal(const int *left, const int *right) {
    return *left != *right;
}

PROCEDURE void copy_status(const void *from, void *to, int *ierror) {
    memcpy(to, from, sizeof(MPI_Status));
    give_code(ierror, MPI_SUCCESS);
}

#define SIZEOF_PROCEDURE(bytes)                                                                    \
    PROCEDURE void size_##bytes(const void *variable, int *size, int *ierror) {                    \
        (void)variable;                                                                            \
        *size = bytes;                                                                             \
        give_code(ierror, MPI_SUCCESS);                                                            \
    }
SIZEOF_PROCEDURE(1)
SIZEOF_PROCEDURE(2)
SIZEOF_PROCEDURE(4)
SIZEOF_PROCEDURE(8)
SIZEOF_PROCEDURE(16)
SIZEOF_PROCEDURE(32)
