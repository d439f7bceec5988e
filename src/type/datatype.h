/* datatype.h - datatypes: where the bytes of a message lie in memory. construct.h makes them,
 * decode.h takes them apart, and buffer.h and pack.h move data through them. */
#pragma once

#include "base/error.h"
#include "base/pool.h"
#include "type/layout.h"

/* DATATYPE_X is the pool number of MPI_X or MPIX_X. The null datatype has no object. */
enum datatype_number {
#define BASIC(prefix, name, family, format, external) DATATYPE_##name,
#define PAIR(name, value, index) DATATYPE_##name,
#define MARKER(name) DATATYPE_##name,
#include "type/predefined.def"
#undef BASIC
#undef PAIR
#undef MARKER
    DATATYPE_NAMED_COUNT,
    DATATYPE_LONG_LONG = DATATYPE_LONG_LONG_INT,
    DATATYPE_C_FLOAT_COMPLEX = DATATYPE_C_COMPLEX,
    DATATYPE_CXX_COMPLEX = DATATYPE_CXX_FLOAT_COMPLEX,
};

struct attributes;
struct recipe;

struct datatype {
    struct object object;
    int64_t size; /* bytes of data in one element */
    int64_t lower_bound, extent;
    int64_t true_lower_bound, true_extent;
    bool dense; /* any number of elements is one run of bytes, in order, from true_lower_bound */
    bool contiguous; /* the same holds for one element */
    bool committed;
    bool predefined;                 /* named, or a Fortran kind: the user may not free it */
    bool lower_marked, upper_marked; /* the bound was set, and wins over those that data implies */
    uint8_t alignment;
    struct attributes *attributes; /* the comm layer's; NULL for none */

    /* The named type, perhaps a pair, of which all the data consists; NULL if it is mixed or there
     * is none. */
    struct datatype *basic;

    struct datatype *original; /* set in a twin (device.h), whose references are the original's */

    /* The rest is private to this layer. */
    int64_t basic_count;   /* basic elements in one element; a pair counts as two */
    int64_t external_size; /* of one element in external32 */
    struct layout layout;  /* of one element */
    struct layout stream;  /* of any number of them; set by commit unless dense */
    struct recipe *recipe; /* NULL for named types and those of other processes */
    struct datatype *twin; /* NULL until one is needed */
    char *name;            /* NULL until the user sets one */
};

extern struct pool datatype_pool;

/* Makes the predefined datatypes. Called once, before anything else here. */
void datatype_start(void);

static inline struct datatype *datatype_named(enum datatype_number number) {
    return (struct datatype *)datatype_pool.objects[number];
}

static inline struct datatype *datatype_original(const struct datatype *type) {
    return unlikely(type->original) ? type->original : (struct datatype *)type;
}

static inline void datatype_hold(struct datatype *type) {
    object_hold(&datatype_original(type)->object);
}

/* Drops a reference, and destroys the datatype with the last. Its attributes are gone by then. */
void datatype_release(struct datatype *type);

/* Readies a datatype for use in a buffer. Committing it again does nothing. */
void datatype_commit(struct datatype *type);

/* Room for count elements, at least 1, spans so many bytes from *lowest on, which is well aligned.
 * It covers the bounds as well as the data, since a user's function may assign whole structs. */
int64_t datatype_span(const struct datatype *type, int64_t count, int64_t *lowest);

/* Never NULL. The caller of datatype_set_name cuts the name to its ABI's limit. */
const char *datatype_name(const struct datatype *type);
void datatype_set_name(struct datatype *type, const char *name);

enum { DATATYPE_UNDEFINED = -1 };

/* MPI_Get_count and MPI_Get_elements for a message of so many bytes: DATATYPE_UNDEFINED when it
 * ends within an element, or within a basic element. */
int64_t datatype_get_count(const struct datatype *type, int64_t bytes);
int64_t datatype_get_elements(const struct datatype *type, int64_t bytes);

/* The reverse, for MPI_Status_set_elements: the bytes that so many basic elements take. */
enum error datatype_bytes_of_elements(const struct datatype *type, int64_t elements,
                                      int64_t *bytes);

/* Describes a datatype to another process. The caller frees the result, of *length bytes. */
void *datatype_serialise(const struct datatype *type, int64_t *length);

/* Makes a committed datatype with the same size, bounds, basic type and layout. It serves buffers
 * and predefined operations only: it cannot be decoded, counted in or converted to external32. */
enum error datatype_deserialise(const void *bytes, int64_t length, struct datatype **result);
