#include "type/construct.h"

#include <inttypes.h>

#include "type/recipe.h"
#include "type/shape.h"

static enum error check_count(int64_t count) {
    if (count >= 0)
        return ERROR_NONE;
    return error_set(ERROR_COUNT, "pass a count of 0 or more", "count is %" PRId64, count);
}

static enum error check_block_length(int64_t length) {
    if (length >= 0)
        return ERROR_NONE;
    return error_set(ERROR_ARG, "pass a block length of 0 or more", "blocklength is %" PRId64,
                     length);
}

static enum error check_block_lengths(const int64_t *lengths, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        if (lengths[i] < 0)
            return error_set(ERROR_ARG, "pass block lengths of 0 or more",
                             "array_of_blocklengths[%" PRId64 "] is %" PRId64, i, lengths[i]);
    return ERROR_NONE;
}

static struct argument counts(const int64_t *values, int64_t count) {
    return (struct argument){.kind = ARGUMENT_COUNT, .count = count, .values = values};
}

static struct argument addresses(const int64_t *values, int64_t count) {
    return (struct argument){.kind = ARGUMENT_ADDRESS, .count = count, .values = values};
}

/* The bytes in one unit of a stride or displacement. */
static int64_t unit_of(const struct argument *distances, const struct datatype *old) {
    return distances->kind == ARGUMENT_ADDRESS ? 1 : old->extent;
}

enum error datatype_contiguous(int64_t count, struct datatype *old, bool large,
                               struct datatype **result) {
    if (check_count(count))
        return ERROR_COUNT;
    struct shape shape = {0};
    shape_add(&shape, 0, count, old->extent, old);
    struct call call = {COMBINER_CONTIGUOUS, large, {counts(&count, 1)}, 1, &old};
    return shape_publish(&shape, &call, result);
}

static enum error make_vector(enum combiner combiner, int64_t count, int64_t block_length,
                              struct argument stride, struct datatype *old, bool large,
                              struct datatype **result) {
    if (check_count(count))
        return ERROR_COUNT;
    if (check_block_length(block_length))
        return ERROR_ARG;
    struct shape block = {0};
    shape_add(&block, 0, count ? block_length : 0, old->extent, old);
    struct shape shape = {0};
    shape_add_shape(&shape, 0, count, (wide)*stride.values * unit_of(&stride, old), &block);
    struct call call = {
        combiner, large, {counts(&count, 1), counts(&block_length, 1), stride}, 1, &old};
    return shape_publish(&shape, &call, result);
}

enum error datatype_vector(int64_t count, int64_t block_length, int64_t stride,
                           struct datatype *old, bool large, struct datatype **result) {
    return make_vector(COMBINER_VECTOR, count, block_length, counts(&stride, 1), old, large,
                       result);
}

enum error datatype_hvector(int64_t count, int64_t block_length, int64_t stride,
                            struct datatype *old, bool large, struct datatype **result) {
    return make_vector(COMBINER_HVECTOR, count, block_length, addresses(&stride, 1), old, large,
                       result);
}

/* Serves the five constructors that take a list of blocks. */
static enum error make_list(enum combiner combiner, const int64_t *lengths,
                            struct argument displacements, struct datatype *const *types,
                            bool large, struct datatype **result) {
    int64_t count = displacements.count;
    bool one_length = combiner == COMBINER_INDEXED_BLOCK || combiner == COMBINER_HINDEXED_BLOCK;
    bool one_type = combiner != COMBINER_STRUCT;
    if (check_count(count))
        return ERROR_COUNT;
    if (one_length ? check_block_length(*lengths) : check_block_lengths(lengths, count))
        return ERROR_ARG;
    struct shape shape = {0};
    if (one_type) {
        struct block_list list = {lengths, displacements.values, count, !one_length,
                                  unit_of(&displacements, *types)};
        shape_add_blocks(&shape, &list, *types);
    } else {
        for (int64_t i = 0; i < count; i++)
            shape_add(&shape, displacements.values[i], lengths[i], types[i]->extent, types[i]);
        shape_align(&shape);
    }
    struct call call = {combiner,
                        large,
                        {counts(&count, 1), counts(lengths, one_length ? 1 : count), displacements},
                        one_type ? 1 : count,
                        types};
    return shape_publish(&shape, &call, result);
}

enum error datatype_indexed(int64_t count, const int64_t *block_lengths,
                            const int64_t *displacements, struct datatype *old, bool large,
                            struct datatype **result) {
    return make_list(COMBINER_INDEXED, block_lengths, counts(displacements, count), &old, large,
                     result);
}

enum error datatype_hindexed(int64_t count, const int64_t *block_lengths,
                             const int64_t *displacements, struct datatype *old, bool large,
                             struct datatype **result) {
    return make_list(COMBINER_HINDEXED, block_lengths, addresses(displacements, count), &old, large,
                     result);
}

enum error datatype_indexed_block(int64_t count, int64_t block_length, const int64_t *displacements,
                                  struct datatype *old, bool large, struct datatype **result) {
    return make_list(COMBINER_INDEXED_BLOCK, &block_length, counts(displacements, count), &old,
                     large, result);
}

enum error datatype_hindexed_block(int64_t count, int64_t block_length,
                                   const int64_t *displacements, struct datatype *old, bool large,
                                   struct datatype **result) {
    return make_list(COMBINER_HINDEXED_BLOCK, &block_length, addresses(displacements, count), &old,
                     large, result);
}

enum error datatype_struct(int64_t count, const int64_t *block_lengths,
                           const int64_t *displacements, struct datatype *const *types, bool large,
                           struct datatype **result) {
    return make_list(COMBINER_STRUCT, block_lengths, addresses(displacements, count), types, large,
                     result);
}

enum error datatype_resized(struct datatype *old, int64_t lower_bound, int64_t extent, bool large,
                            struct datatype **result) {
    struct shape shape = {0};
    shape_add(&shape, 0, 1, 0, old);
    shape_resize(&shape, lower_bound, extent);
    struct call call = {
        COMBINER_RESIZED, large, {addresses(&lower_bound, 1), addresses(&extent, 1)}, 1, &old};
    return shape_publish(&shape, &call, result);
}

enum error datatype_dup(struct datatype *old, struct datatype **result) {
    struct call call = {.combiner = COMBINER_DUP, .type_count = 1, .types = &old};
    *result = datatype_copy(old, recipe_create(&call));
    return ERROR_NONE;
}
