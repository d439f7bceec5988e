#include "io/access.h"

#include <inttypes.h>

#include "base/events.h"
#include "base/memory.h"
#include "coll/coll.h"
#include "io/agree.h"
#include "io/passage.h"
#include "io/shared.h"

/* A nonblocking call of at most this size, in one piece, takes less time than waking a thread. */
enum { QUICK_SIZE = 64 << 10 };

struct access {
    struct passage passage;
    bool collective;
    struct elements elements;
    const struct representation *representation;
    char *converted; /* the data as it is stored, unless that is native */

    struct task task;
    struct request *request;
    bool concluded;
};

static enum error check_form(const struct file *file, unsigned form) {
    enum error error =
        form & ACCESS_WRITE ? file_require_writable(file) : file_require_readable(file);
    return error || form & ACCESS_SHARED ? error : file_require_seekable(file);
}

/* Sets the data of the passage. */
static enum error present(struct access *access) {
    const struct elements *elements = &access->elements;
    const struct view *view = &access->passage.file->view;
    int64_t size = 0, native_size = 0;
    enum error error = representation_size(access->representation, elements->type, &size);
    if (error)
        return error;
    if (__builtin_mul_overflow(size, elements->count, &size))
        return error_set(ERROR_COUNT, NULL, "the size of the data does not fit in 64 bits");
    if (size % view->etype_size)
        return error_set(ERROR_TYPE, "match the datatype to the etype given to MPI_File_set_view",
                         "the data has %" PRId64 " bytes, which is no whole number of etypes of "
                         "%" PRId64,
                         size, view->etype_size);
    if (!view->stored->size)
        return ERROR_NONE;
    if (access->representation->kind == STORED_NATIVE) {
        access->passage.data = buffer_of(elements->address, elements->count, elements->type);
        return ERROR_NONE;
    }
    access->converted = memory_zeroed(size, 1);
    if (access->passage.writing)
        error = representation_convert(access->representation, elements, access->converted, size,
                                       PACKING, &native_size);
    if (!error)
        access->passage.data = buffer_of_bytes(access->converted, size);
    return error;
}

/* The last rank knows the total, and by then every rank has ended its own uses of the pointer. */
static int64_t claim_in_order(struct file *file, int64_t etypes) {
    struct context *context = file->context;
    int last = context->group->size - 1;
    int64_t through = 0, start = 0;
    struct datatype *type = datatype_named(DATATYPE_INT64_T);
    coll_scan(
        &(struct coll_operands){
            .in = &etypes, .out = &through, .count = 1, .type = type, .op = op_named(OP_SUM)},
        context, COLL_BLOCKING);
    if (context->rank == last)
        start = shared_add(file, through);
    coll_bcast(&(struct coll_data){.address = &start, .count = 1, .type = type}, last, context,
               COLL_BLOCKING);
    return start + through - etypes;
}

/* Finds the place of the data, and moves the form's pointer past it. */
static enum error place(struct passage *passage, unsigned form, int64_t offset) {
    struct file *file = passage->file;
    int64_t etypes = passage->data.size / file->view.etype_size;
    if (form & ACCESS_SHARED)
        offset = form & ACCESS_ALL ? claim_in_order(file, etypes) : shared_add(file, etypes);
    else if (!(form & ACCESS_AT))
        offset = file->pointer;
    enum error error = view_locate(&file->view, offset, passage->data.size, &passage->position);
    if (!error && !(form & (ACCESS_SHARED | ACCESS_AT)))
        file->pointer += etypes;
    return error;
}

/* After a failure the access is empty, and can still take its part in a collective. */
static enum error prepare(struct access *access, struct file *file, unsigned form, int64_t offset,
                          struct elements elements) {
    *access = (struct access){.passage = {.file = file, .writing = form & ACCESS_WRITE},
                              .collective = form & ACCESS_ALL,
                              .elements = elements,
                              .representation = file->view.representation};
    enum error error = present(access);
    enum error misplaced = place(&access->passage, form, offset);
    if (!error && !misplaced)
        return ERROR_NONE;
    free(access->converted);
    access->converted = NULL;
    access->passage.data = (struct buffer){0};
    access->passage.position = 0;
    return misplaced ? misplaced : error;
}

static void perform(struct access *access) {
    struct passage *passage = &access->passage;
    if (access->collective)
        passage_together(passage);
    else
        passage_alone(passage);
    event_raise(EVENT_FILE_ACCESS, passage->writing ? 0 : passage->done,
                passage->writing ? passage->done : 0);
}

static enum error explain_fault(const struct passage *passage) {
    return agree_explain(passage->file, passage->writing ? "write" : "read", passage->fault);
}

/* Runs on a thread of the user's, since it may call their conversion function. */
static enum error conclude(struct access *access, struct status *status) {
    const struct passage *passage = &access->passage;
    const struct elements *elements = &access->elements;
    enum error error = ERROR_NONE;
    *status = STATUS_EMPTY;
    status->length = passage->done;
    if (access->converted && !passage->writing)
        error = representation_convert(access->representation, elements, access->converted,
                                       passage->done, UNPACKING, &status->length);
    else if (access->converted && passage->done)
        status->length =
            passage->done / (passage->data.size / elements->count) * elements->type->size;
    free(access->converted);
    access->converted = NULL;
    return status->error = passage->fault ? explain_fault(passage) : error;
}

enum error access_run(struct file *file, unsigned form, int64_t offset, struct elements elements,
                      struct status *status) {
    *status = STATUS_EMPTY;
    enum error error = check_form(file, form);
    if (error)
        return error;
    if (form & ACCESS_ALL)
        worker_drain(&file->together);
    struct access access;
    error = prepare(&access, file, form, offset, elements);
    perform(&access);
    return error ? error : conclude(&access, status);
}

static struct access *access_of(const struct request *request) {
    return *(struct access *const *)request->state;
}

static void describe(struct request *request) {
    struct access *access = access_of(request);
    if (!access->concluded) {
        access->concluded = true;
        conclude(access, &request->status);
    }
}

static void explain(struct request *request) {
    const struct access *access = access_of(request);
    if (access->passage.fault)
        explain_fault(&access->passage);
    else
        error_set(ERROR_CONVERSION, NULL, "a function of the data representation \"%s\" failed",
                  access->representation->name);
}

static void destroy(struct request *request) {
    struct access *access = access_of(request);
    datatype_release(access->elements.type);
    free(access->converted);
    free(access);
}

static const struct request_class access_class = {
    .describe = describe, .explain = explain, .destroy = destroy};

static void run_task(struct task *task) {
    struct access *access = CONTAINER_OF(task, struct access, task);
    perform(access);
    access->request->status.error = explain_fault(&access->passage);
    request_complete(access->request);
}

static bool is_quick(const struct passage *passage) {
    const struct file *file = passage->file;
    return passage->data.size <= QUICK_SIZE && passage->data.size <= file->view.mean_piece &&
           !file->atomic && !file->alone.unfinished;
}

enum error access_start(struct file *file, unsigned form, int64_t offset, struct elements elements,
                        struct request **result) {
    enum error error = check_form(file, form);
    if (error)
        return error;
    struct access *access = memory_allocate(sizeof *access);
    error = prepare(access, file, form, offset, elements);
    struct request *request = access->request = request_create(&access_class, file->context);
    *(struct access **)request->state = access;
    datatype_hold(elements.type);
    access->task.run = run_task;
    if (!access->collective && is_quick(&access->passage))
        run_task(&access->task);
    else
        worker_add(access->collective ? &file->together : &file->alone, &access->task);
    if (error)
        request_free(request);
    else
        *result = request;
    return error;
}

enum error access_begin(struct file *file, unsigned form, int64_t offset,
                        struct elements elements) {
    if (file->split.begun)
        return error_set(ERROR_IO, "call the matching _end function first",
                         "a split collective is under way on %s already", file->name);
    enum error error = access_run(file, form, offset, elements, &file->split.status);
    file->split.begun = !error;
    file->split.form = form;
    return error;
}

enum error access_end(struct file *file, unsigned form, struct status *status) {
    *status = STATUS_EMPTY;
    if (!file->split.begun || (file->split.form ^ form) & ~(unsigned)ACCESS_AT)
        return error_set(ERROR_IO, "call the matching _begin function first",
                         "no split collective of this kind is under way on %s", file->name);
    file->split.begun = false;
    *status = file->split.status;
    return ERROR_NONE;
}

/* Changes *pointer as a seek does. */
static enum error seek(struct file *file, int64_t offset, enum whence whence, int64_t *pointer) {
    int64_t target = whence == FROM_POINTER ? *pointer : 0, size = 0;
    enum error error = file_require_seekable(file);
    if (!error && whence == FROM_END) {
        error = file_get_size(file, &size);
        target = view_end(&file->view, size);
    }
    if (error)
        return error;
    if (__builtin_add_overflow(target, offset, &target) || target < 0)
        return error_set(ERROR_ARG, NULL, "an offset of %" PRId64 " leads outside the view",
                         offset);
    *pointer = target;
    return ERROR_NONE;
}

enum error access_seek(struct file *file, int64_t offset, enum whence whence) {
    return seek(file, offset, whence, &file->pointer);
}

/* The first rank decides, since the others might see the file at another size. */
enum error access_seek_shared(struct file *file, int64_t offset, enum whence whence) {
    worker_drain(&file->together);
    if (agree_on_same(file, "offset and whence", (int64_t)((uint64_t)offset << 2 | whence)))
        return ERROR_NOT_SAME;
    enum error error = ERROR_NONE;
    if (file->context->rank == 0) {
        int64_t before = shared_add(file, 0), after = before;
        error = seek(file, offset, whence, &after);
        shared_add(file, after - before);
    }
    int64_t worst = error;
    agree_on_most(file, &worst, sizeof worst);
    if (error || !worst)
        return error;
    return error_set((enum error)worst, NULL,
                     "the shared pointer of %s cannot be moved by %" PRId64, file->name, offset);
}

enum error access_position(struct file *file, int64_t *offset) {
    *offset = file->pointer;
    return file_require_seekable(file);
}

enum error access_position_shared(struct file *file, int64_t *offset) {
    *offset = shared_add(file, 0);
    return ERROR_NONE;
}
