/* shape.h - gathers a type map block by block, under MPI's rules for bounds.
 *
 * The result is a draft: a datatype outside the pool, which owns only its layout. A draft can be
 * a block of the next shape, or become a real datatype. */
#pragma once

#include "type/recipe.h"

/* Wide enough for the product of any two arguments. */
typedef __int128 wide;

/* It starts zeroed. */
struct shape {
    struct datatype draft;
    int64_t upper_bound, true_upper_bound;
    bool bounded; /* it has data or a marker */
    bool overflowed;
    struct sequence sequence;
};

/* Adds count elements of type, stride bytes apart, from displacement on. */
void shape_add(struct shape *shape, wide displacement, int64_t count, wide stride,
               const struct datatype *type);

/* Block i has lengths[i * length_step] elements, from displacements[i] * unit bytes on. */
struct block_list {
    const int64_t *lengths, *displacements;
    int64_t count, length_step, unit;
};

/* As shape_add for each block, but with the bounds worked out once. */
void shape_add_blocks(struct shape *shape, const struct block_list *list,
                      const struct datatype *type);

/* As shape_add with another shape as the type, which this finishes and releases. */
void shape_add_shape(struct shape *shape, wide displacement, int64_t count, wide stride,
                     struct shape *inner);

/* Replaces the bounds with markers. */
void shape_resize(struct shape *shape, wide lower_bound, wide extent);

/* Pads the extent as a C compiler pads a struct, unless a marker has set it. */
void shape_align(struct shape *shape);

/* Completes shape->draft, which means nothing if the shape has overflowed. */
void shape_finish(struct shape *shape);

/* Finishes the shape and makes it the result of a call. Fails if it has overflowed. */
enum error shape_publish(struct shape *shape, const struct call *call, struct datatype **result);

/* Makes a datatype that takes over the draft's layout and the reference to recipe. */
struct datatype *datatype_from_draft(const struct datatype *draft, struct recipe *recipe);

/* A new datatype with the same type map, committed if type is. It takes the reference to recipe. */
struct datatype *datatype_copy(const struct datatype *type, struct recipe *recipe);
