#include "type/datatype.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "type/basic.h"
#include "type/cpu.h"
#include "type/recipe.h"
#include "type/shape.h"

struct pool datatype_pool = {.object_size = sizeof(struct datatype)};

const struct basic basics[DATATYPE_NAMED_COUNT] = {
#define BASIC(prefix, name, family, format, external)                                              \
    {#prefix #name, FAMILY_##family, FORMAT_##format, external, 0, 0},
#define PAIR(name, value, index)                                                                   \
    {"MPI_" #name, FAMILY_PAIR, FORMAT_NONE, 0, DATATYPE_##value, DATATYPE_##index},
#define MARKER(name) {"MPI_" #name, FAMILY_OPAQUE, FORMAT_NONE, 0, 0, 0},
#include "type/predefined.def"
#undef BASIC
#undef PAIR
#undef MARKER
};

struct datatype *datatype_from_draft(const struct datatype *draft, struct recipe *recipe) {
    struct datatype *type = pool_take(&datatype_pool);
    struct object object = type->object;
    *type = *draft;
    type->object = object;
    type->contiguous = !type->layout.node;
    type->dense = type->size == 0 || (type->contiguous && type->extent == type->size);
    type->committed = type->predefined = false;
    type->attributes = NULL;
    type->stream = (struct layout){0};
    type->recipe = recipe;
    type->name = NULL;
    type->original = type->twin = NULL;
    return type;
}

struct datatype *datatype_copy(const struct datatype *type, struct recipe *recipe) {
    struct datatype *copy = datatype_from_draft(type, recipe);
    copy->layout = layout_share(type->layout);
    copy->stream = layout_share(type->stream);
    copy->committed = type->committed;
    return copy;
}

static struct datatype draft_number(const struct basic *basic) {
    int64_t numbers = basic->family == FAMILY_COMPLEX ? 2 : 1;
    int64_t size = numbers * format_size(basic->format);
    return (struct datatype){.size = size,
                             .extent = size,
                             .true_extent = size,
                             .alignment = (uint8_t)format_size(basic->format),
                             .basic_count = size > 0,
                             .external_size = numbers * basic->external_size,
                             .layout.size = size};
}

static struct datatype draft_pair(const struct basic *pair) {
    const struct datatype *value = datatype_named(pair->value);
    const struct datatype *index = datatype_named(pair->index);
    struct shape shape = {0};
    shape_add(&shape, 0, 1, 0, value);
    shape_add(&shape, round_up(value->size, index->alignment), 1, 0, index);
    shape_align(&shape);
    shape_finish(&shape);
    return shape.draft;
}

void datatype_start(void) {
    cpu_start();
    for (const struct basic *basic = basics; basic < basics + DATATYPE_NAMED_COUNT; basic++) {
        struct datatype draft =
            basic->family == FAMILY_PAIR ? draft_pair(basic) : draft_number(basic);
        struct datatype *type = datatype_from_draft(&draft, NULL);
        type->predefined = true;
        type->basic = type->size ? type : NULL;
        datatype_commit(type);
    }
    datatype_named(DATATYPE_LB)->lower_marked = true;
    datatype_named(DATATYPE_UB)->upper_marked = true;
}

void datatype_release(struct datatype *type) {
    type = datatype_original(type);
    if (likely(!object_drop(&type->object)))
        return;
    free(type->twin);
    layout_release(type->layout);
    layout_release(type->stream);
    recipe_release(type->recipe);
    free(type->name);
    pool_give(&datatype_pool, &type->object);
}

/* The stream is a loop over as many elements as any buffer can have. Compiling it here lets its
 * kernels span elements, whatever count a call brings. */
void datatype_commit(struct datatype *type) {
    if (!type->committed && !type->dense)
        type->stream = layout_repeat(type->layout, INT64_MAX / type->size, type->extent);
    type->committed = true;
}

int64_t datatype_span(const struct datatype *type, int64_t count, int64_t *lowest) {
    int64_t last = (count - 1) * type->extent;
    *lowest = min64(last, 0) + min64(type->true_lower_bound, type->lower_bound);
    *lowest &= -(int64_t) _Alignof(max_align_t);
    int64_t highest = max64(last, 0) + max64(type->true_lower_bound + type->true_extent,
                                             type->lower_bound + type->extent);
    return highest - *lowest;
}

const char *datatype_name(const struct datatype *type) {
    type = datatype_original(type);
    if (type->name)
        return type->name;
    return datatype_is_named(type) ? basic_of(type)->name : "";
}

void datatype_set_name(struct datatype *type, const char *name) {
    char *copy = memory_copy_text(name);
    free(type->name);
    type->name = copy;
}
