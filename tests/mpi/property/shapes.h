/* shapes.h - random nested datatypes, each beside a naive model: the offset of every byte. No two
 * bytes of a shape overlap, even across repeats, so any shape can receive. */
#pragma once

#include <stdint.h>

#include "check.h"

enum { MOST_BLOCKS = 12, ALIGNMENT = 8 };

struct dice {
    uint64_t state;
};

static inline uint64_t mix(uint64_t a, uint64_t b) {
    uint64_t x = (a ^ a >> 31) * 0x9e3779b97f4a7c15 + b + 1;
    x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9;
    return x ^ x >> 32;
}

/* From 0 to sides - 1. */
static inline int roll(struct dice *dice, int sides) {
    dice->state = mix(dice->state, 0);
    return (int)(dice->state % sides);
}

static inline void roll_order(struct dice *dice, int count, int *order) {
    int shuffled = roll(dice, 2);
    for (int i = 0; i < count; i++) {
        int other = shuffled ? roll(dice, i + 1) : i;
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
}

struct shape {
    MPI_Datatype type;
    int is_derived, is_resized, alignment;
    long size, *offsets;
    long low, high; /* the bounds */
};

static inline long extent_of(const struct shape *shape) {
    return shape->high - shape->low;
}

static inline long round_up(long value, long step) {
    return (value + step - 1) / step * step;
}

static inline void shape_free(struct shape *shape) {
    if (shape->is_derived)
        MPI_Type_free(&shape->type);
    free(shape->offsets);
}

static inline struct shape shape_basic(struct dice *dice) {
    MPI_Datatype types[] = {MPI_UNSIGNED_CHAR, MPI_SHORT, MPI_INT, MPI_INT64_T};
    int choice = roll(dice, COUNT_OF(types)), size = 1 << choice;
    struct shape shape = {.type = types[choice], .alignment = size, .size = size, .high = size};
    shape.offsets = check_allocate(size, sizeof(long));
    for (int i = 0; i < size; i++)
        shape.offsets[i] = i;
    return shape;
}

/* Adds a run of parts, at a displacement in bytes, to the model. */
static inline void shape_append(struct shape *shape, const struct shape *part, int count, long at) {
    for (int i = 0; i < count; i++, at += extent_of(part)) {
        if (!shape->size || at + part->low < shape->low)
            shape->low = at + part->low;
        if (!shape->size || at + part->high > shape->high)
            shape->high = at + part->high;
        shape->offsets = reallocarray(shape->offsets, shape->size + part->size, sizeof(long));
        if (!shape->offsets || !part->offsets)
            check_fail(__FILE__, __LINE__, "no memory for the model");
        for (long byte = 0; byte < part->size; byte++)
            shape->offsets[shape->size++] = at + part->offsets[byte];
        shape->is_resized |= part->is_resized;
        shape->alignment = part->alignment > shape->alignment ? part->alignment : shape->alignment;
    }
    shape->is_derived = 1;
}

static inline void shape_resize(struct dice *dice, struct shape *shape) {
    MPI_Datatype inner = shape->type;
    shape->low -= roll(dice, 2) * (long)ALIGNMENT;
    shape->high = shape->low + round_up(extent_of(shape) + roll(dice, 9), shape->alignment);
    MPI_Type_create_resized(inner, shape->low, extent_of(shape), &shape->type);
    if (shape->is_derived)
        MPI_Type_free(&inner);
    shape->is_derived = shape->is_resized = 1;
}

static inline int roll_divisor(struct dice *dice, int number) {
    for (;;) {
        int divisor = 1 + roll(dice, number);
        if (number % divisor == 0)
            return divisor;
    }
}

static inline struct shape shape_vector(struct dice *dice, const struct shape *part, int copies) {
    struct shape shape = {0};
    int length = roll_divisor(dice, copies), count = copies / length;
    int stride = (length + roll(dice, 3)) * (roll(dice, 4) ? 1 : -1);
    long step = stride * extent_of(part);
    if (stride == length) {
        MPI_Type_contiguous(copies, part->type, &shape.type);
    } else if (roll(dice, 2)) {
        MPI_Type_vector(count, length, stride, part->type, &shape.type);
    } else {
        step += stride > 0 ? ALIGNMENT : -ALIGNMENT;
        MPI_Type_create_hvector(count, length, step, part->type, &shape.type);
    }
    for (int i = 0; i < count; i++)
        shape_append(&shape, part, length, i * step);
    return shape;
}

static inline struct shape shape_indexed(struct dice *dice, const struct shape *part, int copies) {
    struct shape shape = {0};
    int is_even = roll(dice, 2), count = roll_divisor(dice, copies);
    int lengths[MOST_BLOCKS] = {0}, places[MOST_BLOCKS], order[MOST_BLOCKS], at = -roll(dice, 3);
    MPI_Aint bytes[MOST_BLOCKS];
    for (int i = 0; i < copies; i++)
        lengths[is_even ? i % count : roll(dice, count)]++;
    roll_order(dice, count, order);
    for (int i = 0; i < count; i++) {
        places[order[i]] = at;
        bytes[order[i]] = at * extent_of(part);
        at += lengths[order[i]] + roll(dice, 2);
    }
    int in_bytes = roll(dice, 2);
    if (is_even && in_bytes)
        MPI_Type_create_hindexed_block(count, lengths[0], bytes, part->type, &shape.type);
    else if (is_even)
        MPI_Type_create_indexed_block(count, lengths[0], places, part->type, &shape.type);
    else if (in_bytes)
        MPI_Type_create_hindexed(count, lengths, bytes, part->type, &shape.type);
    else
        MPI_Type_indexed(count, lengths, places, part->type, &shape.type);
    for (int i = 0; i < count; i++)
        shape_append(&shape, part, lengths[i], bytes[i]);
    return shape;
}

static inline struct shape shape_subarray(struct dice *dice, const struct shape *part, int copies) {
    struct shape shape = {0};
    int rows = roll_divisor(dice, copies), lengths[] = {rows, copies / rows}, starts[2], sizes[2];
    for (int i = 0; i < 2; i++) {
        starts[i] = roll(dice, 2);
        sizes[i] = starts[i] + lengths[i] + roll(dice, 2);
    }
    int fast = roll(dice, 2), slow = !fast;
    MPI_Type_create_subarray(2, sizes, lengths, starts, fast ? MPI_ORDER_C : MPI_ORDER_FORTRAN,
                             part->type, &shape.type);
    for (int i = 0; i < lengths[slow]; i++)
        shape_append(&shape, part, lengths[fast],
                     ((starts[slow] + i) * sizes[fast] + starts[fast]) * extent_of(part));
    /* A subarray's own bounds start at 0, whatever its element's do. Ours must hold its data. */
    MPI_Aint low, extent;
    MPI_Type_get_extent(shape.type, &low, &extent);
    CHECK(low == 0 && extent == extent_of(part) * sizes[0] * sizes[1]);
    shape.low = part->low;
    shape.high = part->low + extent;
    shape.is_resized = 1;
    if (part->low)
        shape_resize(dice, &shape);
    return shape;
}

/* This many copies of part, which is at most MOST_BLOCKS, under one constructor. */
static inline struct shape shape_repeat(struct dice *dice, const struct shape *part, int copies) {
    int choice = roll(dice, 5);
    struct shape shape = choice < 2   ? shape_vector(dice, part, copies)
                         : choice < 4 ? shape_indexed(dice, part, copies)
                                      : shape_subarray(dice, part, copies);
    if (!roll(dice, 5))
        shape_resize(dice, &shape);
    return shape;
}

static inline struct shape shape_random(struct dice *dice, int depth);

static inline struct shape shape_struct(struct dice *dice, int depth) {
    struct shape shape = {0}, fields[3];
    int count = 1 + roll(dice, COUNT_OF(fields)), lengths[3], order[3];
    MPI_Aint places[3], at = 0;
    MPI_Datatype types[3];
    roll_order(dice, count, order);
    for (int i = 0; i < count; i++) {
        struct shape *field = &fields[order[i]];
        *field = shape_random(dice, depth - 1);
        types[order[i]] = field->type;
        lengths[order[i]] = 1 + roll(dice, 2);
        places[order[i]] = round_up(at - field->low + roll(dice, 2), field->alignment);
        at = places[order[i]] + field->low + lengths[order[i]] * extent_of(field);
    }
    MPI_Type_create_struct(count, lengths, places, types, &shape.type);
    for (int i = 0; i < count; i++) {
        shape_append(&shape, &fields[i], lengths[i], places[i]);
        shape_free(&fields[i]);
    }
    if (shape.is_resized) /* only those fields would count for the bounds */
        shape_resize(dice, &shape);
    shape.high = shape.low + round_up(extent_of(&shape), shape.alignment);
    return shape;
}

/* Any signature, up to depth constructors deep. */
static inline struct shape shape_random(struct dice *dice, int depth) {
    if (depth == 0 || !roll(dice, 4))
        return shape_basic(dice);
    if (roll(dice, 2))
        return shape_struct(dice, depth);
    struct shape part = shape_random(dice, depth - 1);
    struct shape shape = shape_repeat(dice, &part, 1 + roll(dice, 4));
    shape_free(&part);
    return shape;
}

/* Commits the type, and compares what MPI says of it with the model. */
static inline void shape_commit(struct shape *shape) {
    MPI_Aint low, extent;
    int size;
    MPI_Type_commit(&shape->type);
    MPI_Type_size(shape->type, &size);
    MPI_Type_get_extent(shape->type, &low, &extent);
    CHECK_EQUAL(size, shape->size);
    CHECK_EQUAL(low, shape->low);
    CHECK_EQUAL(extent, extent_of(shape));
    long first = shape->offsets[0], last = first;
    for (long byte = 0; byte < shape->size; byte++) {
        first = shape->offsets[byte] < first ? shape->offsets[byte] : first;
        last = shape->offsets[byte] > last ? shape->offsets[byte] : last;
    }
    MPI_Type_get_true_extent(shape->type, &low, &extent);
    CHECK_EQUAL(low, first);
    CHECK_EQUAL(extent, last + 1 - first);
}

/* One of the many committed layouts whose signature is this many copies of unit's, or else a
 * basic unit itself. */
static inline struct shape shape_layout(struct dice *dice, const struct shape *unit, int copies) {
    struct shape shape = {0};
    int inner_copies = roll_divisor(dice, copies);
    if (!unit->is_derived && roll(dice, 2)) {
        shape_append(&shape, unit, 1, 0);
        shape.type = unit->type;
        shape.is_derived = 0;
    } else if (copies == 1 && roll(dice, 2)) {
        shape_append(&shape, unit, 1, 0);
        MPI_Type_dup(unit->type, &shape.type);
    } else if (roll(dice, 2)) {
        shape = shape_repeat(dice, unit, copies);
    } else {
        struct shape inner = shape_repeat(dice, unit, inner_copies);
        shape = shape_repeat(dice, &inner, copies / inner_copies);
        shape_free(&inner);
    }
    shape_commit(&shape);
    return shape;
}

/* Where a byte of the data lies, in an array of such shapes. */
static inline long shape_locate(const struct shape *shape, long byte) {
    return byte / shape->size * extent_of(shape) + shape->offsets[byte % shape->size];
}
