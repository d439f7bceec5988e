/* construct.h - the datatype constructors, with the arguments of their MPI namesakes.
 *
 * Each checks the values that it is given (the caller checks pointers and handles) and copies its
 * arrays. On success *result is a new datatype with one reference, which keeps the old types alive.
 * large says that the user called the _c form, which only decoding reveals. */
#pragma once

#include "type/datatype.h"

/* ORDER_X, DISTRIBUTE_X and TYPECLASS_X stand for the MPI constants of those names. The
 * constructors reject any other value, so the caller passes -1 for one that it cannot translate. */
enum order { ORDER_C, ORDER_FORTRAN };
enum distribution { DISTRIBUTE_BLOCK, DISTRIBUTE_CYCLIC, DISTRIBUTE_NONE };
enum { DISTRIBUTE_DFLT_DARG = -1 };
enum typeclass { TYPECLASS_INTEGER, TYPECLASS_REAL, TYPECLASS_COMPLEX, TYPECLASS_LOGICAL };

enum error datatype_contiguous(int64_t count, struct datatype *old, bool large,
                               struct datatype **result);
enum error datatype_vector(int64_t count, int64_t block_length, int64_t stride,
                           struct datatype *old, bool large, struct datatype **result);
enum error datatype_hvector(int64_t count, int64_t block_length, int64_t stride,
                            struct datatype *old, bool large, struct datatype **result);
enum error datatype_indexed(int64_t count, const int64_t *block_lengths,
                            const int64_t *displacements, struct datatype *old, bool large,
                            struct datatype **result);
enum error datatype_hindexed(int64_t count, const int64_t *block_lengths,
                             const int64_t *displacements, struct datatype *old, bool large,
                             struct datatype **result);
enum error datatype_indexed_block(int64_t count, int64_t block_length, const int64_t *displacements,
                                  struct datatype *old, bool large, struct datatype **result);
enum error datatype_hindexed_block(int64_t count, int64_t block_length,
                                   const int64_t *displacements, struct datatype *old, bool large,
                                   struct datatype **result);
enum error datatype_struct(int64_t count, const int64_t *block_lengths,
                           const int64_t *displacements, struct datatype *const *types, bool large,
                           struct datatype **result);
enum error datatype_subarray(int dimensions, const int64_t *sizes, const int64_t *subsizes,
                             const int64_t *starts, int order, struct datatype *old, bool large,
                             struct datatype **result);
enum error datatype_darray(int size, int rank, int dimensions, const int64_t *global_sizes,
                           const int *distributions, const int *arguments, const int *grid,
                           int order, struct datatype *old, bool large, struct datatype **result);
enum error datatype_resized(struct datatype *old, int64_t lower_bound, int64_t extent, bool large,
                            struct datatype **result);

/* The copy is committed if old is. It has no name, and the caller copies the attributes. */
enum error datatype_dup(struct datatype *old, struct datatype **result);

/* The rest give predefined datatypes, with no reference for the caller to drop. A precision or
 * range of DATATYPE_UNDEFINED stands for MPI_UNDEFINED. */
enum error datatype_f90_integer(int range, struct datatype **result);
enum error datatype_f90_real(int precision, int range, struct datatype **result);
enum error datatype_f90_complex(int precision, int range, struct datatype **result);
enum error datatype_match_size(int typeclass, int size, struct datatype **result);

/* NULL when no pair type has these members. */
struct datatype *datatype_get_value_index(const struct datatype *value,
                                          const struct datatype *index);
