#include "io/view.h"

#include <inttypes.h>

#include "base/numbers.h"
#include "io/agree.h"
#include "io/shared.h"
#include "type/construct.h"

/* Takes over the reference to view->stored, and holds the other two types. */
static void complete(struct view *view) {
    struct datatype *stored = view->stored;
    datatype_hold(view->etype);
    datatype_hold(view->filetype);
    bool plain = stored->dense || !stored->size;
    view->stream = (struct buffer){.type = plain ? NULL : stored, .size = INT64_MAX};
    view->origin = view->displacement + (plain ? stored->true_lower_bound : 0);
    view->ascending = plain ? INT64_MAX : strides_ascending_bytes(stored);
    view->mean_piece = plain ? INT64_MAX : strides_mean_piece(stored);
}

void view_open(struct view *view) {
    struct datatype *byte = datatype_named(DATATYPE_BYTE);
    *view = (struct view){.etype = byte,
                          .filetype = byte,
                          .representation = &representation_native,
                          .etype_size = 1,
                          .stored = byte};
    datatype_hold(byte);
    complete(view);
}

void view_close(struct view *view) {
    datatype_release(view->etype);
    datatype_release(view->filetype);
    datatype_release(view->stored);
}

static enum error check_displacement(const struct file *file, int64_t displacement) {
    if (displacement == DISPLACEMENT_CURRENT && !(file->mode & FILE_SEQUENTIAL))
        return error_set(ERROR_ARG, NULL,
                         "MPI_DISPLACEMENT_CURRENT needs a file opened with MPI_MODE_SEQUENTIAL");
    if (displacement < 0 && displacement != DISPLACEMENT_CURRENT)
        return error_set(ERROR_ARG, NULL, "disp is %" PRId64 ", which is negative", displacement);
    return ERROR_NONE;
}

static bool goes_back(struct datatype *committed) {
    struct buffer element = {.type = committed, .size = committed->size};
    struct piece piece = {.offset = INT64_MIN};
    for (int64_t position = 0; position < element.size; position += piece.length) {
        int64_t before = piece.offset;
        buffer_pieces(&element, position, element.size - position, &piece, 1);
        if (piece.offset < before)
            return true;
    }
    return false;
}

static enum error check_order(const struct file *file, const char *name, struct datatype *type) {
    const char *flaw = type->size && type->true_lower_bound < 0 ? "is negative" : NULL;
    if (!flaw && !strides_ascending_bytes(type)) {
        struct datatype *committed = NULL;
        representation_type(&representation_native, type, &committed);
        flaw = goes_back(committed)       ? "is smaller than the one before"
               : file->mode & FILE_RDONLY ? NULL
                                          : "makes blocks overlap, in a file open for writing";
        datatype_release(committed);
    }
    if (!flaw)
        return ERROR_NONE;
    return error_set(ERROR_IO, "sort the displacements, and reorder the data with the memory type",
                     "a displacement in %s %s", name, flaw);
}

static enum error check_sizes(const struct view *view) {
    const struct datatype *filetype = view->filetype;
    if (view->etype->size ? filetype->size % view->etype->size : filetype->size)
        return error_set(ERROR_TYPE, "build the filetype from the etype",
                         "the filetype has %" PRId64 " bytes of data, which is no whole number of "
                         "etypes of %" PRId64,
                         filetype->size, view->etype->size);
    return ERROR_NONE;
}

/* Fills in what depends on the representation. */
static enum error store_types(struct view *view, const char *representation) {
    enum error error = representation_find(representation, &view->representation);
    if (!error)
        error = representation_size(view->representation, view->etype, &view->etype_size);
    if (!error)
        error = representation_type(view->representation, view->filetype, &view->stored);
    view->etype_size = max64(view->etype_size, 1);
    return error;
}

enum error view_set(struct file *file, int64_t displacement, struct datatype *etype,
                    struct datatype *filetype, const char *representation, struct info *hints,
                    bool any_order) {
    file_settle(file);
    struct view view = {.displacement = displacement, .etype = etype, .filetype = filetype};
    enum error error = check_displacement(file, displacement);
    if (!error && !any_order &&
        (check_order(file, "etype", etype) || check_order(file, "filetype", filetype)))
        error = ERROR_IO;
    if (!error)
        error = check_sizes(&view);
    if (!error)
        error = store_types(&view, representation);
    int64_t worst = error;
    agree_on_most(file, &worst, sizeof worst);
    if (error || worst) {
        if (view.stored)
            datatype_release(view.stored);
        return error ? error
                     : error_set((enum error)worst, NULL, "another rank's view is not valid");
    }
    int64_t pointer = shared_move(file, 0);
    if (displacement == DISPLACEMENT_CURRENT)
        view.displacement = view_offset(&file->view, pointer * file->view.etype_size);
    complete(&view);
    view_close(&file->view);
    file->view = view;
    file->pointer = 0;
    file_set_info(file, hints);
    return ERROR_NONE;
}

static struct datatype *copy_for_user(struct datatype *type) {
    if (!type->predefined) {
        datatype_dup(type, &type);
        datatype_commit(type);
    }
    return type;
}

enum error view_get(struct file *file, int64_t *displacement, struct datatype **etype,
                    struct datatype **filetype, char *representation) {
    const struct view *view = &file->view;
    *displacement = view->displacement;
    *etype = copy_for_user(view->etype);
    *filetype = copy_for_user(view->filetype);
    memcpy(representation, view->representation->name, strlen(view->representation->name) + 1);
    return ERROR_NONE;
}

enum error view_get_byte_offset(struct file *file, int64_t pointer, int64_t *offset) {
    int64_t position = 0;
    enum error error = view_locate(&file->view, pointer, 1, &position);
    if (!error)
        *offset = view_offset(&file->view, position);
    return error;
}

enum error view_get_type_extent(struct file *file, struct datatype *type, int64_t *extent) {
    struct datatype *stored = NULL;
    enum error error = representation_type(file->view.representation, type, &stored);
    if (error)
        return error;
    *extent = stored->extent;
    datatype_release(stored);
    return ERROR_NONE;
}

struct bounds {
    __int128 low, high;
};

/* Of all the filetypes that a range of the stream touches. */
static struct bounds outer_bounds(const struct view *view, int64_t position, int64_t length) {
    const struct datatype *type = view->stream.type;
    if (!type)
        return (struct bounds){(__int128)view->origin + position,
                               (__int128)view->origin + position + length};
    __int128 first = (__int128)(position / type->size) * type->extent;
    __int128 last = (__int128)((position + length - 1) / type->size) * type->extent;
    __int128 start = (__int128)view->origin + type->true_lower_bound;
    return (struct bounds){start + (first < last ? first : last),
                           start + (first < last ? last : first) + type->true_extent};
}

enum error view_locate(const struct view *view, int64_t pointer, int64_t length,
                       int64_t *position) {
    if (pointer < 0)
        return error_set(ERROR_ARG, NULL, "offset is %" PRId64 ", which is negative", pointer);
    bool fits = !__builtin_mul_overflow(pointer, view->etype_size, position) &&
                length <= INT64_MAX - *position;
    if (fits && length) {
        struct bounds bounds = outer_bounds(view, *position, length);
        if (bounds.low < 0)
            return error_set(ERROR_TYPE, "give the filetype no negative displacement",
                             "the view reaches before the start of the file");
        fits = bounds.high <= INT64_MAX;
    }
    if (fits)
        return ERROR_NONE;
    return error_set(ERROR_ARG, "count offsets in etypes of the view",
                     "offset %" PRId64 " lies beyond the largest possible file", pointer);
}

int64_t view_offset(const struct view *view, int64_t position) {
    struct piece piece;
    buffer_pieces(&view->stream, position, 1, &piece, 1);
    return view->origin + piece.offset;
}

int64_t view_search(const struct view *view, int64_t offset, int64_t low, int64_t high) {
    if (low == high || view_offset(view, low) >= offset)
        return low;
    if (view_offset(view, high - 1) < offset)
        return high;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (view_offset(view, middle) < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t view_end(const struct view *view, int64_t size) {
    const struct datatype *type = view->stream.type;
    int64_t end = max64(size - view->origin, 0);
    if (type) {
        int64_t reach = max64(end - type->true_lower_bound, 0);
        int64_t filetypes = type->extent > 0 ? divide_up(reach, type->extent) : 1;
        end = view_search(view, size, 0, min64(filetypes, INT64_MAX / type->size) * type->size);
    }
    return divide_up(end, view->etype_size);
}

struct piece view_span(const struct view *view, int64_t position, int64_t length) {
    if (position + length <= view->ascending) {
        int64_t first = view_offset(view, position);
        return (struct piece){first, view_offset(view, position + length - 1) + 1 - first};
    }
    struct bounds bounds = outer_bounds(view, position, length);
    return (struct piece){(int64_t)bounds.low, (int64_t)(bounds.high - bounds.low)};
}
