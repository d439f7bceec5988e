#include "io/shared.h"

#include "coll/coll.h"
#include "rma/access.h"
#include "rma/epoch.h"

enum { KEEPER = 0 };

enum error shared_open(struct file *file, struct comm *comm) {
    struct window_plan plan = {.flavor = FLAVOR_ALLOCATE,
                               .size = file->context->rank == KEEPER ? sizeof(int64_t) : 0,
                               .unit = 1};
    int64_t *pointer = NULL;
    enum error error = window_create(&plan, comm, &pointer, &file->shared);
    if (error)
        return error;
    if (file->context->rank == KEEPER)
        *pointer = file->pointer;
    coll_barrier(file->context, COLL_BLOCKING);
    return epoch_lock_all(ASSERT_NO_CHECK, file->shared);
}

void shared_close(struct file *file) {
    epoch_unlock_all(file->shared);
    window_free(file->shared);
}

static int64_t update(struct file *file, enum op_number op, int64_t value) {
    int64_t before = 0;
    struct target target = {.window = file->shared,
                            .rank = KEEPER,
                            .count = 1,
                            .type = datatype_named(DATATYPE_INT64_T)};
    access_fetch_and_op(buffer_of_bytes(&value, sizeof value),
                        buffer_of_bytes(&before, sizeof before), target, op_named(op));
    epoch_flush(KEEPER, file->shared, false);
    return before;
}

int64_t shared_add(struct file *file, int64_t amount) {
    return update(file, OP_SUM, amount);
}

int64_t shared_move(struct file *file, int64_t pointer) {
    int64_t before = file->context->rank == KEEPER ? update(file, OP_REPLACE, pointer) : 0;
    struct coll_data data = {
        .address = &before, .count = 1, .type = datatype_named(DATATYPE_INT64_T)};
    coll_bcast(&data, KEEPER, file->context, COLL_BLOCKING);
    return before;
}
