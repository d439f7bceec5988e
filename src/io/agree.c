#include "io/agree.h"

#include "coll/coll.h"

enum { NUMBER_BITS = 16 };

static void combine(struct file *file, void *values, size_t size, enum op_number op) {
    struct coll_operands operands = {.in = COLL_IN_PLACE,
                                     .out = values,
                                     .count = (int64_t)(size / sizeof(int64_t)),
                                     .type = datatype_named(DATATYPE_INT64_T),
                                     .op = op_named(op)};
    coll_allreduce(&operands, file->context, COLL_BLOCKING);
}

void agree_on_most(struct file *file, void *values, size_t size) {
    combine(file, values, size, OP_MAX);
}

void agree_on_sum(struct file *file, void *values, size_t size) {
    combine(file, values, size, OP_SUM);
}

/* The lowest rank wins. */
int64_t agree_fault(const struct file *file, int number) {
    int64_t precedence = file->context->group->size - file->context->rank;
    return number ? precedence << NUMBER_BITS | number : 0;
}

enum error agree_explain(const struct file *file, const char *action, int64_t fault) {
    int rank = file->context->group->size - (int)(fault >> NUMBER_BITS);
    return fault_explain((int)(fault & ((1 << NUMBER_BITS) - 1)), action, file->name,
                         rank == file->context->rank ? UNDEFINED : rank);
}

enum error agree_on_outcome(struct file *file, const char *action, int number) {
    int64_t fault = agree_fault(file, number);
    agree_on_most(file, &fault, sizeof fault);
    return agree_explain(file, action, fault);
}

enum error agree_on_same(struct file *file, const char *parameter, int64_t value) {
    int64_t most[] = {value, ~value};
    agree_on_most(file, most, sizeof most);
    if (most[0] == ~most[1])
        return ERROR_NONE;
    return error_set(ERROR_NOT_SAME, "pass the same value on every rank",
                     "the ranks passed different values for %s", parameter);
}
