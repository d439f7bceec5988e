/* recipe.h - the constructor call that made a datatype, kept for decoding and for its signature. */
#pragma once

#include "type/decode.h"

/* What an argument is decides which array get_contents puts it in, and how it is spelled. */
enum argument_kind {
    ARGUMENT_INTEGER,
    ARGUMENT_COUNT,   /* an integer, or a large count after a _c call */
    ARGUMENT_ADDRESS, /* an address, or a large count after a _c call */
    ARGUMENT_ORDER,
    ARGUMENT_DISTRIBUTION,
    ARGUMENT_BLOCK_SIZE, /* may be DISTRIBUTE_DFLT_DARG */
    ARGUMENT_DIGITS,     /* may be DATATYPE_UNDEFINED */
};

/* An array of count numbers, in one of the two widths. */
struct argument {
    enum argument_kind kind;
    int64_t count;
    const int64_t *values;
    const int *ints;
};

enum { MAX_ARGUMENTS = 8 };

struct call {
    enum combiner combiner;
    bool large;
    struct argument arguments[MAX_ARGUMENTS]; /* in the standard's order; the rest are empty */
    int64_t type_count;
    struct datatype *const *types;
};

struct recipe {
    int64_t references;
    struct call call; /* its arrays are 64-bit copies, and it holds the types */
};

struct recipe *recipe_create(const struct call *call);
void recipe_release(struct recipe *recipe);

static inline const int64_t *recipe_block_lengths(const struct recipe *of_struct) {
    return of_struct->call.arguments[1].values;
}
