/* basic.h - what the named datatypes are made of. */
#pragma once

#include <float.h>
#include <limits.h>

#include "type/datatype.h"

_Static_assert(sizeof(long) == 8 && sizeof(wchar_t) == 4 && sizeof(long double) == 16,
               "predefined.def describes 64-bit Linux");

/* IEEE 754 binary128. */
#if LDBL_MANT_DIG == 113
typedef long double quad;
#else
typedef __float128 quad;
#endif

enum family {
    FAMILY_OPAQUE,
    FAMILY_INTEGER,
    FAMILY_LOGICAL,
    FAMILY_REAL,
    FAMILY_COMPLEX,
    FAMILY_PAIR,
};

enum format {
    FORMAT_NONE, /* of pairs and markers */
    FORMAT_INT8,
    FORMAT_INT16,
    FORMAT_INT32,
    FORMAT_INT64,
    FORMAT_INT128,
    FORMAT_UINT8,
    FORMAT_UINT16,
    FORMAT_UINT32,
    FORMAT_UINT64,
    FORMAT_HALF,
    FORMAT_BFLOAT,
    FORMAT_FLOAT,
    FORMAT_DOUBLE,
    FORMAT_LONG_DOUBLE,
    FORMAT_QUAD,
    FORMAT_CHAR = CHAR_MIN < 0 ? FORMAT_INT8 : FORMAT_UINT8,
};

/* A row of predefined.def. It holds no pointer, so that the loader has nothing to relocate. */
struct basic {
    char name[sizeof "MPI_CXX_LONG_DOUBLE_COMPLEX"];
    uint8_t family, format, external_size;
    uint8_t value, index; /* the numbers of a pair's members */
};

extern const struct basic basics[DATATYPE_NAMED_COUNT];

static inline bool datatype_is_named(const struct datatype *type) {
    return type->object.number < DATATYPE_NAMED_COUNT;
}

static inline const struct basic *basic_of(const struct datatype *named) {
    return &basics[named->object.number];
}

static inline int format_size(enum format format) {
    static const uint8_t sizes[] = {
        [FORMAT_INT8] = 1,    [FORMAT_INT16] = 2,        [FORMAT_INT32] = 4,  [FORMAT_INT64] = 8,
        [FORMAT_INT128] = 16, [FORMAT_UINT8] = 1,        [FORMAT_UINT16] = 2, [FORMAT_UINT32] = 4,
        [FORMAT_UINT64] = 8,  [FORMAT_HALF] = 2,         [FORMAT_BFLOAT] = 2, [FORMAT_FLOAT] = 4,
        [FORMAT_DOUBLE] = 8,  [FORMAT_LONG_DOUBLE] = 16, [FORMAT_QUAD] = 16,
    };
    return sizes[format];
}

/* Stores a long double with its padding cleared, so that equal values have equal bytes. */
static inline void store_long_double(void *to, long double value) {
    enum { USED = LDBL_MANT_DIG == 64 ? 10 : sizeof value };
    __builtin_memcpy(to, &value, USED);
    __builtin_memset((char *)to + USED, 0, sizeof value - USED);
}
