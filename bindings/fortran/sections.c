#include "fortran/sections.h"

#include <string.h>

#include "fortran/stages.h"

/* A section as runs of adjacent bytes, in nested loops from the innermost on. */
struct shape {
    char *base;
    MPI_Aint run, size; /* in bytes */
    int depth;
    struct loop {
        MPI_Aint count, stride;
    } loops[MOST_DIMENSIONS];
};

/* The last extent of an assumed-size array is unknown, and not positive. Such an array is
 * contiguous, as an empty one is. */
static struct shape shape_of(const struct descriptor *array) {
    struct shape shape; /* only the loops in use are set */
    shape.base = array->base;
    shape.run = shape.size = (MPI_Aint)array->element_size;
    shape.depth = 0;
    MPI_Aint span = array->span ? array->span : shape.run;
    for (int i = 0; i < array->rank; i++) {
        struct dimension dimension = array->dimensions[i];
        struct loop loop = {dimension.upper - dimension.lower + 1, dimension.stride * span};
        shape.size *= loop.count > 0 ? loop.count : 0;
        if (!shape.depth && loop.stride == shape.run)
            shape.run *= loop.count;
        else if (loop.count > 1)
            shape.loops[shape.depth++] = loop;
    }
    if (!shape.size)
        shape.depth = 0;
    return shape;
}

static void reject(struct sections *sections, const char *cause, const char *fix) {
    if (sections->code == MPI_SUCCESS)
        sections->code =
            PMPIX_Reject_buffer(sections->function, cause, fix,
                                sections->comm ? take_Comm(*sections->comm) : MPI_COMM_NULL);
}

/* ---- Copies ---- */

struct copy {
    struct copy *next;
    struct shape shape;
    bool is_written;
    max_align_t bytes[];
};

/* Runs of a single element get a copy of known size. */
static void move_runs(char *to, MPI_Aint to_stride, const char *from, MPI_Aint from_stride,
                      MPI_Aint run, MPI_Aint count) {
    for (MPI_Aint i = 0; i < count; i++, to += to_stride, from += from_stride) {
        if (run == sizeof(double))
            memcpy(to, from, sizeof(double));
        else if (run == sizeof(float))
            memcpy(to, from, sizeof(float));
        else
            memcpy(to, from, run);
    }
}

/* Returns the end of what it moved in the copy. */
static char *move(const struct shape *shape, int level, char *section, char *packed, bool back) {
    struct loop loop = shape->loops[level];
    if (level > 0) {
        for (MPI_Aint i = 0; i < loop.count; i++)
            packed = move(shape, level - 1, section + i * loop.stride, packed, back);
        return packed;
    }
    if (back)
        move_runs(section, loop.stride, packed, shape->run, shape->run, loop.count);
    else
        move_runs(packed, shape->run, section, loop.stride, shape->run, loop.count);
    return packed + shape->run * loop.count;
}

static void move_copy(struct copy *copy, bool back) {
    move(&copy->shape, copy->shape.depth - 1, copy->shape.base, (char *)copy->bytes, back);
}

void copies_refresh(struct copy *copies) {
    for (struct copy *copy = copies; copy; copy = copy->next)
        move_copy(copy, false);
}

void copies_put_back(struct copy *copies) {
    for (struct copy *copy = copies; copy; copy = copy->next)
        if (copy->is_written)
            move_copy(copy, true);
}

void copies_free(struct copy *copies) {
    while (copies) {
        struct copy *next = copies->next;
        free(copies);
        copies = next;
    }
}

/* An output is copied in too, since the call may write only part of it. */
void *take_section(struct sections *sections, const struct descriptor *array, bool is_written) {
    struct shape shape = shape_of(array);
    if (!shape.depth)
        return shape.base;
    if (sections->tenure == OPEN_ENDED) {
        reject(sections,
               "the buffer is an array section with gaps, which this call cannot use in place",
               "pass a contiguous array");
        return NULL;
    }
    struct copy *copy = memory_allocate(sizeof *copy + shape.size);
    *copy = (struct copy){sections->copies, shape, is_written};
    sections->copies = copy;
    move_copy(copy, false);
    return copy->bytes;
}

/* ---- Datatypes ---- */

/* The first count items, where each run holds so many. Written in the mixed radix of the loops,
 * count gives some whole turns of each loop, from the outermost on, and then part of a run. */
static MPI_Datatype describe(const struct shape *shape, MPI_Count per_run, MPI_Count count,
                             MPI_Datatype item) {
    MPI_Datatype turns[MOST_DIMENSIONS], parts[MOST_DIMENSIONS + 1], result;
    MPI_Count items[MOST_DIMENSIONS] = {per_run};
    PMPI_Type_contiguous_c(per_run, item, &turns[0]);
    for (int level = 1; level < shape->depth; level++) {
        struct loop inner = shape->loops[level - 1];
        items[level] = items[level - 1] * inner.count;
        PMPI_Type_create_hvector_c(inner.count, 1, inner.stride, turns[level - 1], &turns[level]);
    }
    MPI_Count lengths[MOST_DIMENSIONS + 1], offsets[MOST_DIMENSIONS + 1] = {0};
    for (int part = 0; part < shape->depth; part++) {
        int level = shape->depth - 1 - part;
        MPI_Count whole = count / items[level], stride = shape->loops[level].stride;
        PMPI_Type_create_hvector_c(whole, 1, stride, turns[level], &parts[part]);
        PMPI_Type_free(&turns[level]);
        lengths[part] = whole > 0;
        offsets[part + 1] = offsets[part] + whole * stride;
        count %= items[level];
    }
    parts[shape->depth] = item;
    lengths[shape->depth] = count;
    PMPI_Type_create_struct_c(shape->depth + 1, lengths, offsets, parts, &result);
    for (int part = 0; part < shape->depth; part++)
        PMPI_Type_free(&parts[part]);
    PMPI_Type_commit(&result);
    return result;
}

void *take_typed_section(struct sections *sections, const struct descriptor *array, bool is_written,
                         MPI_Count *count, int *datatype) {
    struct shape shape = shape_of(array);
    MPI_Datatype item = take_Datatype(*datatype);
    MPI_Aint lower = 0, extent = 0, start = 0, length = 0;
    /* The call itself reports a bad count or a null datatype. */
    if (!shape.depth || *count <= 0 || item == MPI_DATATYPE_NULL || sections->code ||
        (sections->code = PMPI_Type_get_extent(item, &lower, &extent)))
        return shape.base;
    PMPI_Type_get_true_extent(item, &start, &length);
    MPI_Aint last = 0;
    if (__builtin_mul_overflow(*count - 1, extent, &last) || start + (last < 0 ? last : 0) < 0 ||
        (last > 0 ? last : 0) > shape.size - start - length) {
        reject(sections, "the count and datatype reach beyond the array section",
               "pass a count that fits the section, or its first element to go on from there");
        return NULL;
    }
    if (extent <= 0 || shape.run % extent || start + length > extent ||
        *count * extent > shape.size)
        return take_section(sections, array, is_written);
    MPI_Datatype described = describe(&shape, shape.run / extent, *count, item);
    sections->types[sections->type_count++] = described;
    *datatype = give_Datatype(described);
    *count = 1;
    return shape.base;
}

int finish_sections(struct sections *sections, const int *request) {
    while (sections->type_count)
        PMPI_Type_free(&sections->types[--sections->type_count]);
    if (sections->copies && request && sections->code == MPI_SUCCESS) {
        stage_add(*request, sections->copies, sections->tenure == UNTIL_COMPLETE);
        return MPI_SUCCESS;
    }
    copies_put_back(sections->copies);
    copies_free(sections->copies);
    return sections->code;
}
