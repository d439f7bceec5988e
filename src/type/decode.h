/* decode.h - MPI_Type_get_envelope and MPI_Type_get_contents: how a datatype was made. */
#pragma once

#include "type/datatype.h"

/* COMBINER_X stands for MPI_COMBINER_X. */
enum combiner {
    COMBINER_NAMED,
    COMBINER_DUP,
    COMBINER_CONTIGUOUS,
    COMBINER_VECTOR,
    COMBINER_HVECTOR,
    COMBINER_INDEXED,
    COMBINER_HINDEXED,
    COMBINER_INDEXED_BLOCK,
    COMBINER_HINDEXED_BLOCK,
    COMBINER_STRUCT,
    COMBINER_SUBARRAY,
    COMBINER_DARRAY,
    COMBINER_F90_REAL,
    COMBINER_F90_COMPLEX,
    COMBINER_F90_INTEGER,
    COMBINER_RESIZED,
    COMBINER_VALUE_INDEX,
};

struct type_envelope {
    enum combiner combiner;
    int64_t integers, addresses, large_counts, datatypes; /* how many of each */
};

/* large says that the user called the _c form. The other cannot decode what a _c form made. */
enum error datatype_get_envelope(const struct datatype *type, bool large,
                                 struct type_envelope *envelope);

/* The user's values for the constants that appear among the integers. */
struct contents_constants {
    int orders[2];        /* by enum order */
    int distributions[3]; /* by enum distribution */
    int default_argument; /* MPI_DISTRIBUTE_DFLT_DARG */
    int undefined;        /* MPI_UNDEFINED */
};

/* Where the arguments go, and how many of each there is room for. */
struct contents {
    int64_t max_integers, max_addresses, max_large_counts, max_datatypes;
    int *integers;
    int64_t *addresses, *large_counts;
    struct datatype **datatypes;
};

/* Fills in as many of each as the envelope says. A datatype among them is either predefined, or a
 * new copy with one reference for the caller. */
enum error datatype_get_contents(const struct datatype *type, bool large,
                                 const struct contents_constants *constants,
                                 const struct contents *contents);
