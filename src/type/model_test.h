/* model_test.h - makes random nested datatypes for buffer_test.c, each with a model that lists
 * every entry of its type map. The model shares no code with the constructors. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "type/construct.h"

enum { MAX_ENTRIES = 3000, MAX_BLOCKS = 48 };

/* PADDING stands where a struct's alignment has put its upper bound. */
enum entry_kind { DATA, LOWER_MARKER, UPPER_MARKER, PADDING };

struct entry {
    enum entry_kind kind;
    int64_t offset, size, alignment;
};

struct model {
    struct datatype *type;
    struct entry *entries;
    int64_t count;
};

static uint64_t random_state;

static int64_t pick(int64_t lowest, int64_t highest) {
    return lowest + (int64_t)(scramble(++random_state) % (uint64_t)(highest - lowest + 1));
}

static void append(struct model *model, struct entry entry) {
    if ((model->count & (model->count - 1)) == 0)
        model->entries = memory_resize(model->entries, 2 * model->count + 1, sizeof entry);
    model->entries[model->count++] = entry;
}

/* The lowest start or highest end among the entries of one kind, or all of them for -1. */
static bool find_edge(const struct model *model, int kind, bool upper, int64_t *edge) {
    bool found = false;
    *edge = 0;
    for (const struct entry *e = model->entries; e && e < model->entries + model->count; e++) {
        int64_t here = upper ? e->offset + e->size : e->offset;
        if ((kind < 0 || (int)e->kind == kind) && (!found || (here > *edge) == upper)) {
            *edge = here;
            found = true;
        }
    }
    return found;
}

static int64_t bound(const struct model *model, bool upper) {
    int64_t edge = 0;
    if (!find_edge(model, upper ? UPPER_MARKER : LOWER_MARKER, upper, &edge))
        find_edge(model, -1, upper, &edge);
    return edge;
}

static int64_t extent_of(const struct model *model) {
    return bound(model, true) - bound(model, false);
}

static void append_block(struct model *model, const struct model *old, int64_t offset,
                         int64_t length) {
    int64_t extent = extent_of(old);
    for (int64_t copy = 0; copy < length; copy++) {
        for (int64_t i = 0; i < old->count; i++) {
            struct entry entry = old->entries[i];
            entry.offset += offset + copy * extent;
            append(model, entry);
        }
    }
}

static void set_markers(struct model *model, int64_t lower_bound, int64_t extent) {
    int64_t kept = 0;
    for (int64_t i = 0; i < model->count; i++)
        if (model->entries[i].kind == DATA)
            model->entries[kept++] = model->entries[i];
    model->count = kept;
    append(model, (struct entry){.kind = LOWER_MARKER, .offset = lower_bound});
    append(model, (struct entry){.kind = UPPER_MARKER, .offset = lower_bound + extent});
}

static void pad(struct model *model) {
    int64_t alignment = 1;
    int64_t marker = 0;
    for (int64_t i = 0; i < model->count; i++)
        alignment = max64(alignment, model->entries[i].alignment);
    if (model->count && !find_edge(model, UPPER_MARKER, true, &marker))
        append(model, (struct entry){.kind = PADDING,
                                     .offset = bound(model, false) +
                                               round_up(extent_of(model), alignment)});
}

static void discard(struct model model) {
    datatype_release(model.type);
    free(model.entries);
}

static struct model random_named(void) {
    static const struct {
        enum datatype_number number;
        struct entry entries[2];
    } choices[] = {{DATATYPE_CHAR, {{DATA, 0, 1, 1}}},
                   {DATATYPE_BYTE, {{DATA, 0, 1, 1}}},
                   {DATATYPE_SHORT, {{DATA, 0, 2, 2}}},
                   {DATATYPE_INT, {{DATA, 0, 4, 4}}},
                   {DATATYPE_FLOAT, {{DATA, 0, 4, 4}}},
                   {DATATYPE_DOUBLE, {{DATA, 0, 8, 8}}},
                   {DATATYPE_C_DOUBLE_COMPLEX, {{DATA, 0, 16, 8}}},
                   {DATATYPE_SHORT_INT, {{DATA, 0, 2, 2}, {DATA, 4, 4, 4}}},
                   {DATATYPE_DOUBLE_INT, {{DATA, 0, 8, 8}, {DATA, 8, 4, 4}}},
                   {DATATYPE_LB, {{LOWER_MARKER, 0, 0, 1}}},
                   {DATATYPE_UB, {{UPPER_MARKER, 0, 0, 1}}}};
    int64_t choice = pick(0, COUNT_OF(choices) - (pick(0, 3) ? 3 : 1));
    struct model model = {.type = datatype_named(choices[choice].number)};
    datatype_hold(model.type);
    append(&model, choices[choice].entries[0]);
    if (choices[choice].entries[1].size)
        append(&model, choices[choice].entries[1]);
    pad(&model);
    return model;
}

static int64_t random_length(void) {
    return pick(0, 15) ? pick(pick(0, 7) > 0, 4) : pick(5, 90);
}

static struct model random_vector(const struct model *old) {
    struct model model = {0};
    int64_t count = pick(0, pick(0, 1) ? 4 : 150);
    int64_t length = random_length();
    bool in_bytes = pick(0, 2) == 0;
    int64_t stride = (length + pick(0, 5)) * (pick(0, 5) ? 1 : -1);
    int64_t bytes = stride * extent_of(old) + (in_bytes ? pick(-3, 70) : 0);
    count = min64(count, MAX_ENTRIES / (length * old->count + 1) + 1);
    for (int64_t i = 0; i < count; i++)
        append_block(&model, old, i * bytes, length);
    assert_false(in_bytes ? datatype_hvector(count, length, bytes, old->type, false, &model.type)
                          : datatype_vector(count, length, stride, old->type, false, &model.type));
    return model;
}

/* Lists are often periodic, and sometimes out of order. */
static struct model random_indexed(const struct model *old) {
    struct model model = {0};
    int64_t count = min64(pick(0, MAX_BLOCKS), MAX_ENTRIES / (4 * old->count + 1) + 1);
    int64_t period = pick(0, 1) ? pick(1, 4) : MAX_BLOCKS;
    bool in_bytes = pick(0, 1);
    bool one_length = pick(0, 1);
    int64_t lengths[MAX_BLOCKS] = {random_length()};
    int64_t gaps[MAX_BLOCKS];
    int64_t places[MAX_BLOCKS];
    int64_t place = pick(-9, 9);
    for (int64_t i = 0; i < count; i++) {
        lengths[i] = one_length ? lengths[0] : i < period ? random_length() : lengths[i - period];
        gaps[i] = i >= period ? gaps[i - period] : pick(0, 19) ? pick(0, 6) : pick(-200, 200);
        places[i] = place += gaps[i];
        place += lengths[i] * (in_bytes ? extent_of(old) : 1);
        append_block(&model, old, places[i] * (in_bytes ? 1 : extent_of(old)), lengths[i]);
    }
    if (one_length)
        assert_false((in_bytes ? datatype_hindexed_block : datatype_indexed_block)(
            count, lengths[0], places, old->type, false, &model.type));
    else
        assert_false((in_bytes ? datatype_hindexed : datatype_indexed)(
            count, lengths, places, old->type, false, &model.type));
    return model;
}

/* An element belongs to a process when each of its coordinates is in one of its blocks. */
static struct model random_array(const struct model *old) {
    enum { DIMENSIONS = 3 };
    int dimensions = (int)pick(1, DIMENSIONS);
    int order = (int)pick(ORDER_C, ORDER_FORTRAN);
    bool distributed = pick(0, 1);
    int64_t sizes[DIMENSIONS], lengths[DIMENSIONS], starts[DIMENSIONS];
    int kinds[DIMENSIONS], arguments[DIMENSIONS], grid[DIMENSIONS];
    int processes = 1;
    int rank = 0;
    int64_t total = 1;
    for (int d = 0; d < dimensions; d++) {
        total *= sizes[d] = pick(1, old->count > 20 ? 3 : 9);
        kinds[d] = (int)pick(DISTRIBUTE_BLOCK, DISTRIBUTE_NONE);
        processes *= grid[d] = kinds[d] == DISTRIBUTE_NONE ? 1 : (int)pick(1, 3);
        int64_t usual = kinds[d] == DISTRIBUTE_CYCLIC ? 1 : divide_up(sizes[d], grid[d]);
        lengths[d] = distributed ? usual + pick(0, 2) : pick(1, sizes[d]);
        arguments[d] = lengths[d] == usual ? DISTRIBUTE_DFLT_DARG : (int)lengths[d];
        starts[d] = pick(0, distributed ? grid[d] - 1 : sizes[d] - lengths[d]);
        rank = rank * grid[d] + (int)starts[d];
    }
    struct model model = {0};
    for (int64_t element = 0; element < total; element++) {
        bool selected = true;
        for (int64_t step = 0, rest = element; step < dimensions; step++) {
            int64_t d = order == ORDER_C ? dimensions - 1 - step : step;
            int64_t at = rest % sizes[d];
            rest /= sizes[d];
            selected &= distributed ? at / lengths[d] % grid[d] == starts[d]
                                    : at >= starts[d] && at < starts[d] + lengths[d];
        }
        append_block(&model, old, element * extent_of(old), selected);
    }
    set_markers(&model, 0, total * extent_of(old));
    assert_false(distributed ? datatype_darray(processes, rank, dimensions, sizes, kinds, arguments,
                                               grid, order, old->type, false, &model.type)
                             : datatype_subarray(dimensions, sizes, lengths, starts, order,
                                                 old->type, false, &model.type));
    return model;
}

static struct model random_whole(const struct model *old) {
    struct model model = {0};
    int64_t choice = pick(0, 3);
    int64_t count = choice == 0 ? pick(0, 6) : 1;
    append_block(&model, old, 0, count);
    if (choice == 0) {
        assert_false(datatype_contiguous(count, old->type, false, &model.type));
    } else if (choice == 1) {
        assert_false(datatype_dup(old->type, &model.type));
    } else {
        int64_t lower_bound = pick(-16, 16);
        int64_t extent = pick(0, 2) ? extent_of(old) + pick(0, 24) : pick(-40, 40);
        set_markers(&model, lower_bound, extent);
        assert_false(datatype_resized(old->type, lower_bound, extent, false, &model.type));
    }
    return model;
}

static struct model random_type(int depth);

static struct model random_struct(int depth) {
    enum { MEMBERS = 6 };
    struct model model = {0};
    struct datatype *types[MEMBERS];
    int64_t lengths[MEMBERS], places[MEMBERS];
    int64_t count = pick(0, MEMBERS);
    int64_t place = pick(-8, 8);
    for (int64_t i = 0; i < count; i++) {
        struct model member = random_type((int)pick(0, depth - 1));
        types[i] = member.type;
        lengths[i] = pick(0, 3);
        places[i] = place += pick(0, 9) ? pick(0, 7) : pick(-300, 300);
        place += lengths[i] * extent_of(&member);
        append_block(&model, &member, places[i], lengths[i]);
        free(member.entries);
    }
    pad(&model);
    assert_false(datatype_struct(count, lengths, places, types, false, &model.type));
    for (int64_t i = 0; i < count; i++)
        datatype_release(types[i]);
    return model;
}

static struct model random_type(int depth) {
    if (depth == 0)
        return random_named();
    static struct model (*const makers[])(const struct model *) = {random_vector, random_indexed,
                                                                   random_array, random_whole};
    size_t choice = pick(0, COUNT_OF(makers));
    if (choice == COUNT_OF(makers))
        return random_struct(depth);
    struct model old = random_type(depth - 1);
    if (old.count > MAX_ENTRIES / 4)
        return old;
    struct model model = makers[choice](&old);
    discard(old);
    return model;
}
