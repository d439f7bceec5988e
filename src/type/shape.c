#include "type/shape.h"

#include "base/numbers.h"

static int64_t narrow(struct shape *shape, wide value) {
    if (value >= INT64_MIN && value <= INT64_MAX)
        return (int64_t)value;
    shape->overflowed = true;
    return 0;
}

/* A marker beats a bound that only data implies; between equals, the outer one wins. */
static void add_bounds(struct shape *shape, int64_t lower, int64_t upper,
                       const struct datatype *type) {
    struct datatype *draft = &shape->draft;
    if (!shape->bounded || type->lower_marked > draft->lower_marked)
        draft->lower_bound = lower;
    else if (type->lower_marked == draft->lower_marked)
        draft->lower_bound = min64(draft->lower_bound, lower);
    if (!shape->bounded || type->upper_marked > draft->upper_marked)
        shape->upper_bound = upper;
    else if (type->upper_marked == draft->upper_marked)
        shape->upper_bound = max64(shape->upper_bound, upper);
    draft->lower_marked |= type->lower_marked;
    draft->upper_marked |= type->upper_marked;
    shape->bounded = true;
}

static void add_data(struct shape *shape, int64_t lower, int64_t upper, int64_t count,
                     const struct datatype *type) {
    struct datatype *draft = &shape->draft;
    bool first = draft->size == 0;
    draft->true_lower_bound = first ? lower : min64(draft->true_lower_bound, lower);
    shape->true_upper_bound = first ? upper : max64(shape->true_upper_bound, upper);
    draft->true_extent = narrow(shape, (wide)shape->true_upper_bound - draft->true_lower_bound);
    draft->size = narrow(shape, draft->size + (wide)count * type->size);
    if (shape->overflowed)
        return;
    draft->basic = first || draft->basic == type->basic ? type->basic : NULL;
    draft->basic_count += count * type->basic_count;
    draft->external_size += count * type->external_size;
    draft->alignment = (uint8_t)max64(draft->alignment, type->alignment);
}

static bool is_void(const struct datatype *type) {
    return type->size == 0 && !type->lower_marked && !type->upper_marked;
}

/* All but the layout of count elements, which start from lowest to highest. False: there is no
 * layout to add. */
static bool add_elements(struct shape *shape, wide lowest, wide highest, int64_t count,
                         const struct datatype *type) {
    add_bounds(shape, narrow(shape, lowest + type->lower_bound),
               narrow(shape, highest + type->lower_bound + type->extent), type);
    if (type->size == 0)
        return false;
    add_data(shape, narrow(shape, lowest + type->true_lower_bound),
             narrow(shape, highest + type->true_lower_bound + type->true_extent), count, type);
    return !shape->overflowed;
}

static inline void add_layout(struct shape *shape, int64_t first, int64_t count, int64_t step,
                              const struct datatype *type) {
    struct layout body = type->layout;
    body.offset += first;
    sequence_add(&shape->sequence, body, count, step);
}

void shape_add(struct shape *shape, wide displacement, int64_t count, wide stride,
               const struct datatype *type) {
    if (count == 0 || is_void(type) || shape->overflowed)
        return;
    int64_t first = narrow(shape, displacement);
    int64_t step = count > 1 ? narrow(shape, stride) : 0;
    int64_t last = narrow(shape, first + (wide)(count - 1) * step);
    if (add_elements(shape, min64(first, last), max64(first, last), count, type))
        add_layout(shape, first, count, step, type);
}

FLATTEN void shape_add_blocks(struct shape *shape, const struct block_list *list,
                              const struct datatype *type) {
    int64_t lowest = INT64_MAX, highest = INT64_MIN, total = 0;
    bool overflowed = false;
    for (int64_t i = 0; i < list->count && !is_void(type); i++) {
        int64_t length = list->lengths[i * list->length_step], first, last;
        if (!length)
            continue;
        overflowed |= __builtin_mul_overflow(list->displacements[i], list->unit, &first);
        overflowed |= __builtin_mul_overflow(length - 1, type->extent, &last);
        overflowed |= __builtin_add_overflow(first, last, &last);
        overflowed |= __builtin_add_overflow(total, type->size ? length : 0, &total);
        lowest = min64(lowest, min64(first, last));
        highest = max64(highest, max64(first, last));
    }
    shape->overflowed |= overflowed;
    if (shape->overflowed || lowest > highest || !add_elements(shape, lowest, highest, total, type))
        return;
    for (int64_t i = 0; i < list->count; i++)
        if (list->lengths[i * list->length_step])
            add_layout(shape, list->displacements[i] * list->unit,
                       list->lengths[i * list->length_step], type->extent, type);
}

void shape_add_shape(struct shape *shape, wide displacement, int64_t count, wide stride,
                     struct shape *inner) {
    shape_finish(inner);
    shape->overflowed |= inner->overflowed;
    shape_add(shape, displacement, count, stride, &inner->draft);
    layout_release(inner->draft.layout);
}

void shape_resize(struct shape *shape, wide lower_bound, wide extent) {
    shape->draft.lower_bound = narrow(shape, lower_bound);
    shape->upper_bound = narrow(shape, lower_bound + extent);
    shape->draft.lower_marked = shape->draft.upper_marked = shape->bounded = true;
}

void shape_align(struct shape *shape) {
    const struct datatype *draft = &shape->draft;
    if (draft->upper_marked || draft->size == 0)
        return;
    wide padding = ((wide)draft->lower_bound - shape->upper_bound) & (draft->alignment - 1);
    shape->upper_bound = narrow(shape, shape->upper_bound + padding);
}

void shape_finish(struct shape *shape) {
    shape->draft.extent = narrow(shape, (wide)shape->upper_bound - shape->draft.lower_bound);
    shape->draft.layout = sequence_finish(&shape->sequence);
}

enum error shape_publish(struct shape *shape, const struct call *call, struct datatype **result) {
    shape_finish(shape);
    if (shape->overflowed) {
        layout_release(shape->draft.layout);
        return error_set(ERROR_ARG, "check the counts, strides and displacements",
                         "the datatype's size or extent does not fit in 64 bits");
    }
    *result = datatype_from_draft(&shape->draft, recipe_create(call));
    return ERROR_NONE;
}
