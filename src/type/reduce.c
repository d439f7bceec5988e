#include "type/reduce.h"

#include "base/lock.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "type/basic.h"
#include "type/device.h"
#include "type/kernels.h"

enum { STAGE = 4096 };

struct pool op_pool = {.object_size = sizeof(struct op)};

static const char op_names[][sizeof "REPLACE"] = {
#define OP_NAME(name) #name,
    PREDEFINED_OPS(OP_NAME)
#undef OP_NAME
};

void op_start(void) {
    for (int number = 0; number < OP_PREDEFINED_COUNT; number++)
        op_create(NULL, NULL, number != OP_REPLACE && number != OP_NO_OP)->predefined = true;
}

struct op *op_create(void (*function)(void), op_trampoline *trampoline, bool commutative) {
    struct op *op = pool_take_zeroed(&op_pool);
    op->commutative = commutative;
    op->function = function;
    op->trampoline = trampoline;
    return op;
}

void op_release(struct op *op) {
    if (object_drop(&op->object))
        pool_give(&op_pool, &op->object);
}

static void keep(void *out, const void *kept, int64_t length) {
    if (length && out != kept)
        memcpy(out, kept, length);
}

static void keep_left(void *out, const void *left, const void *right, int64_t length) {
    (void)right;
    keep(out, left, length);
}

static void keep_right(void *out, const void *left, const void *right, int64_t length) {
    (void)left;
    keep(out, right, length);
}

static COLD enum error refuse(enum op_number op, const struct datatype *type) {
    if (op == OP_EQUAL)
        return error_set(ERROR_OP, "make the operation with MPI_Op_create",
                         "MPIX_EQUAL is an extension of MPICH that Muster does not have");
    if (op == OP_REPLACE || op == OP_NO_OP)
        return error_set(ERROR_OP, "pass an operation that combines values, such as MPI_SUM",
                         "MPI_%s is only for one-sided calls", op_names[op]);
    if (!type->basic)
        return error_set(ERROR_OP, "make an operation for this datatype with MPI_Op_create",
                         "MPI_%s is not defined on a datatype that mixes basic types",
                         op_names[op]);
    return error_set(ERROR_OP,
                     op == OP_MINLOC || op == OP_MAXLOC
                         ? "pass a datatype of value and index, such as MPI_DOUBLE_INT"
                         : "pass another operation or datatype, or use MPI_Op_create",
                     "MPI_%s is not defined on %s", op_names[op], basic_of(type->basic)->name);
}

enum error reduction_prepare(struct reduction *reduction, struct op *op, struct datatype *type) {
    *reduction = (struct reduction){.op = op, .type = type, .unit = max64(type->size, 1)};
    if (!op->predefined)
        return ERROR_NONE;
    if (likely(type->basic)) {
        reduction->unit = type->basic->size;
        reduction->kernel = kernel_find(op->object.number, type->basic);
    } else if (type->size == 0) {
        reduction->kernel = keep_right;
    }
    return likely(reduction->kernel) ? ERROR_NONE : refuse(op->object.number, type);
}

enum error reduction_prepare_accumulate(struct reduction *reduction, struct op *op,
                                        struct datatype *type) {
    if (!op->predefined)
        return error_set(ERROR_OP, "pass a predefined operation",
                         "one-sided calls cannot use an operation made by MPI_Op_create");
    if (op->object.number != OP_REPLACE && op->object.number != OP_NO_OP)
        return reduction_prepare(reduction, op, type);
    *reduction = (struct reduction){op, type, max64((type->basic ? type->basic : type)->size, 1),
                                    op->object.number == OP_REPLACE ? keep_left : keep_right};
    return ERROR_NONE;
}

static void *displace(const void *address, int64_t offset) {
    return (void *)((intptr_t)address + offset);
}

/* The function may free the operation or the datatype. */
static void call_user(struct op *op, const void *in, void *inout, int64_t count,
                      struct datatype *type) {
    op_hold(op);
    datatype_hold(type);
    lock_leave();
    for (int64_t done = 0; done < count; done += INT_MAX)
        op->trampoline(op, displace(in, done * type->extent), displace(inout, done * type->extent),
                       min64(count - done, INT_MAX), type);
    lock_enter();
    datatype_release(type);
    op_release(op);
}

/* Elements laid out as the user's function expects them. */
struct operand {
    void *address;
    void *allocation; /* NULL when they lie in the packed data itself or in small */
    _Alignas(max_align_t) char small[256];
};

static bool usable_in_place(const void *packed, const struct datatype *type) {
    return type->dense &&
           ((uintptr_t)displace(packed, -type->true_lower_bound) & (type->alignment - 1)) == 0;
}

static void unpack_operand(struct operand *operand, const void *packed, int64_t count,
                           struct datatype *type) {
    int64_t lowest = 0, span = datatype_span(type, count, &lowest);
    if (span > (int64_t)sizeof operand->small)
        operand->allocation = memory_allocate(span);
    operand->address =
        displace(operand->allocation ? operand->allocation : operand->small, -lowest);
    struct buffer buffer = buffer_of(operand->address, count, type);
    buffer_write(&buffer, 0, packed, buffer.size);
}

/* The function sees the whole range at once: programs that pass structs as MPI_BYTE rely on it. */
NOINLINE void reduction_apply_user(const struct reduction *reduction, void *out, const void *left,
                                   const void *right, int64_t length) {
    if (length == 0)
        return;
    struct datatype *type = datatype_original(reduction->type);
    int64_t count = length / type->size;
    struct operand in;
    struct operand inout;
    in.allocation = inout.allocation = NULL;
    if (out != left && usable_in_place(left, type))
        in.address = displace(left, -type->true_lower_bound);
    else
        unpack_operand(&in, left, count, type);
    bool direct = usable_in_place(out, type);
    if (direct) {
        keep(out, right, length);
        inout.address = displace(out, -type->true_lower_bound);
    } else {
        unpack_operand(&inout, right, count, type);
    }
    datatype_hold(type);
    call_user(reduction->op, in.address, inout.address, count, type);
    if (!direct) {
        struct buffer result = buffer_of(inout.address, count, type);
        buffer_read(&result, 0, out, length);
    }
    datatype_release(type);
    free(in.allocation);
    free(inout.allocation);
}

static NOINLINE void reduce_staged(const struct reduction *reduction, const struct buffer *in,
                                   const struct buffer *inout) {
    _Alignas(CACHE_LINE) char left[STAGE];
    _Alignas(CACHE_LINE) char right[STAGE];
    int64_t step = STAGE - STAGE % reduction->unit;
    for (int64_t done = 0; done < in->size; done += step) {
        step = min64(step, in->size - done);
        buffer_read(in, done, left, step);
        buffer_read(inout, done, right, step);
        reduction->kernel(right, left, right, step);
        buffer_write(inout, done, right, step);
    }
}

/* A user's function gets all the data at once, in host memory. */
static COLD void reduce_on_device(const struct reduction *reduction, const struct buffer *in,
                                  const struct buffer *inout) {
    int64_t step = reduction->kernel ? DEVICE_STEP - DEVICE_STEP % reduction->unit : in->size;
    step = min64(step, in->size);
    char *left = memory_allocate((size_t)step), *right = memory_allocate((size_t)step);
    datatype_hold(reduction->type);
    for (int64_t done = 0; done < in->size; done += step) {
        step = min64(step, in->size - done);
        buffer_read(in, done, left, step);
        buffer_read(inout, done, right, step);
        reduction_apply(reduction, right, left, right, step);
        buffer_write(inout, done, right, step);
    }
    datatype_release(reduction->type);
    free(left);
    free(right);
}

enum error reduce_local(const void *in, void *inout, int64_t count, struct datatype *type,
                        struct op *op) {
    struct reduction reduction;
    enum error error = reduction_prepare(&reduction, op, type);
    if (error)
        return error;
    struct buffer left = buffer_of(in, count, type);
    struct buffer right = buffer_of(inout, count, type);
    device_locate_buffer(&left);
    device_locate_buffer(&right);
    if (buffer_is_on_device(&left) || buffer_is_on_device(&right))
        reduce_on_device(&reduction, &left, &right);
    else if (!reduction.kernel)
        call_user(op, in, inout, count, type);
    else if (right.type)
        reduce_staged(&reduction, &left, &right);
    else
        reduction.kernel(right.address, left.address, right.address, right.size);
    return ERROR_NONE;
}
