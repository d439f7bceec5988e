/* arguments.h - what the generated entry points use to convert arguments, beside handles and
 * sentinels. Converted values live in the call's scratch memory. */
#pragma once

#include "fortran/handles.h"
#include "fortran/sentinels.h"

/* The C function behind a Fortran one. As with the library that a program was built for, a C
 * profiling tool sees Fortran's calls, except in Open MPI's ABI. */
#ifdef ABI_OMPI
#define C_FUNCTION(name) P##name
#else
#define C_FUNCTION(name) name
#endif

/* ierror is optional in mpi_f08. */
static inline void give_code(int *ierror, int code) {
    if (ierror)
        *ierror = code;
}

/* A CHARACTER variable, or the first of an array of them: padded with blanks, and not ended. */
struct text {
    char *characters;
    size_t length;
};

/* take_name drops trailing blanks, and take_text leading ones too. */
char *take_name(struct scratch *scratch, struct text text);
char *take_text(struct scratch *scratch, struct text text);

/* Room for a C string of up to length characters, which is empty for now. */
char *room_for_text(struct scratch *scratch, int64_t length);
void give_text(struct text text, const char *string);

/* No function returns a longer string without being told the room. */
enum { LONGEST_TEXT = 8192 };

/* The removed calls of MPI-1 take addresses as default integers. */
MPI_Aint *take_short_addresses(struct scratch *scratch, const int *addresses, int count);

/* Fortran counts from 1. */
static inline void give_indices(int *indices, int count) {
    for (int i = 0; i < count; i++)
        indices[i] += indices[i] != MPI_UNDEFINED;
}

/* The lengths of the arrays of datatypes in the alltoallw calls. */
int count_peers(int comm, const void *buffer);
int count_sources(int comm);
int count_destinations(int comm);
