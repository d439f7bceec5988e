/* sections.h - array sections such as a(1:12:3, :) as buffers of mpi_f08.
 *
 * A section stands for a contiguous array of its elements. Where a buffer has a count and datatype
 * of its own, they are replaced with a datatype that describes the section, and nothing is copied.
 * Otherwise, as in a reduction, the call gets a copy, which stages.h keeps for a request. */
#pragma once

#include <stddef.h>

#include "fortran/handles.h"

/* What gfortran, from version 8 on, passes for DIMENSION(..). */
enum { MOST_DIMENSIONS = 15 };
struct descriptor {
    char *base;
    ptrdiff_t offset;
    size_t element_size;
    int version;
    signed char rank, type;
    short attribute;
    ptrdiff_t span; /* the bytes in one unit of a stride */
    struct dimension {
        ptrdiff_t stride, lower, upper;
    } dimensions[];
};

/* Says no to a few contiguous arrays, which the functions below then leave as they are. It calls
 * nothing, so that an entry point need not save its arguments. */
static ALWAYS_INLINE bool is_contiguous(const struct descriptor *array) {
    if (!array->rank)
        return true;
    const struct dimension *dimension = array->dimensions;
    if (dimension->stride != 1 || (size_t)array->span != array->element_size)
        return false;
    for (int left = array->rank - 1; unlikely(left); left--, dimension++)
        if (dimension[1].stride != dimension->stride * (dimension->upper - dimension->lower + 1))
            return false;
    return true;
}

/* For how long a call uses its buffers. */
enum tenure {
    FOR_THE_CALL,
    UNTIL_COMPLETE, /* of its request */
    UNTIL_FREED,    /* its request is persistent */
    OPEN_ENDED      /* nothing tells when a copy could be put back */
};

/* The sections of one call. Set the first three members, and leave the others zero. */
struct sections {
    const char *function;
    enum tenure tenure;
    const int *comm; /* where errors are raised; may be NULL */
    int code;        /* make the call only while this is MPI_SUCCESS */
    int type_count;
    MPI_Datatype types[2];
    struct copy *copies;
};

/* Both return the address to pass on. The second may replace *count and *datatype. */
void *take_section(struct sections *sections, const struct descriptor *array, bool is_written);
void *take_typed_section(struct sections *sections, const struct descriptor *array, bool is_written,
                         MPI_Count *count, int *datatype);

/* Ends the call, whose result is in sections->code, and returns that. request may be NULL. */
int finish_sections(struct sections *sections, const int *request);

/* Lists of copies, for stages.c. */
void copies_refresh(struct copy *copies);
void copies_put_back(struct copy *copies);
void copies_free(struct copy *copies);
