/* digest.h - a fingerprint of a type signature: the sequence of basic types in some data, whatever
 * constructors made it. Basic types with one format in memory, such as MPI_LONG and MPI_INT64_T,
 * count as the same. A digest is plain bytes, and means the same in every process. */
#pragma once

#include "type/datatype.h"

struct digest {
    uint64_t hash, scale; /* a polynomial of the sequence, and its base to the sequence's length */
    int64_t size;         /* in bytes */
    bool untyped;         /* it holds MPI_BYTE or MPI_PACKED, which may stand for anything */
};

/* Of one element. */
struct digest digest_of(const struct datatype *type);

struct digest digest_repeat(struct digest digest, int64_t count);

/* Whether it stands for one number. */
bool digest_is_single(struct digest digest);

static inline bool digest_agrees(struct digest one, struct digest other) {
    return one.size == other.size && (one.untyped || other.untyped || one.hash == other.hash);
}
