/* pack.h - MPI_Pack and its family, with the arguments of their MPI namesakes.
 * Counts are not negative, and a datatype that data moves through is committed. A call that would
 * pass the end of the packed buffer fails, and changes nothing. */
#pragma once

#include "type/datatype.h"

enum error pack_size(int64_t count, const struct datatype *type, int64_t *size);
enum error pack(const void *in, int64_t count, struct datatype *type, void *out, int64_t out_size,
                int64_t *position);
enum error unpack(const void *in, int64_t in_size, int64_t *position, void *out, int64_t count,
                  struct datatype *type);

/* The only representation is "external32". */
enum error pack_external_size(const char *representation, int64_t count,
                              const struct datatype *type, int64_t *size);
enum error pack_external(const char *representation, const void *in, int64_t count,
                         struct datatype *type, void *out, int64_t out_size, int64_t *position);
enum error unpack_external(const char *representation, const void *in, int64_t in_size,
                           int64_t *position, void *out, int64_t count, struct datatype *type);
