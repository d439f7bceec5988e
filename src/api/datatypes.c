#include "api/datatypes.h"

static const struct contents_constants constants = {
    .orders = {[ORDER_C] = MPI_ORDER_C, [ORDER_FORTRAN] = MPI_ORDER_FORTRAN},
    .distributions = {[DISTRIBUTE_BLOCK] = MPI_DISTRIBUTE_BLOCK,
                      [DISTRIBUTE_CYCLIC] = MPI_DISTRIBUTE_CYCLIC,
                      [DISTRIBUTE_NONE] = MPI_DISTRIBUTE_NONE},
    .default_argument = MPI_DISTRIBUTE_DFLT_DARG,
    .undefined = MPI_UNDEFINED,
};

enum error take_order(const char *name, int value, int *order) {
    return take_constant(name, value, constants.orders, COUNT_OF(constants.orders),
                         "MPI_ORDER_C or MPI_ORDER_FORTRAN", order);
}

enum error take_distribution(const char *name, int value, int *distribution) {
    return take_constant(name, value, constants.distributions, COUNT_OF(constants.distributions),
                         "MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC or MPI_DISTRIBUTE_NONE",
                         distribution);
}

/* Translates a number that may be a special constant. Another value that looks like the core's
 * special one is made more negative, so that the core treats it as the bad number it is. */
static int translate_special(int value, int special, int core_special) {
    if (value == special)
        return core_special;
    return value == core_special ? value - 1 : value;
}

enum error take_distribution_argument(const char *name, int value, int *argument) {
    (void)name;
    *argument = translate_special(value, MPI_DISTRIBUTE_DFLT_DARG, DISTRIBUTE_DFLT_DARG);
    return ERROR_NONE;
}

enum error take_precision(const char *name, int value, int *precision) {
    (void)name;
    *precision = translate_special(value, MPI_UNDEFINED, DATATYPE_UNDEFINED);
    return ERROR_NONE;
}

enum error take_typeclass(const char *name, int value, int *typeclass) {
    static const int values[] = {[TYPECLASS_INTEGER] = MPI_TYPECLASS_INTEGER,
                                 [TYPECLASS_REAL] = MPI_TYPECLASS_REAL,
                                 [TYPECLASS_COMPLEX] = MPI_TYPECLASS_COMPLEX,
                                 [TYPECLASS_LOGICAL] = MPIX_TYPECLASS_LOGICAL};
    return take_constant(name, value, values, COUNT_OF(values),
                         "MPI_TYPECLASS_INTEGER, MPI_TYPECLASS_REAL or MPI_TYPECLASS_COMPLEX",
                         typeclass);
}

void give_combiner(int *result, enum combiner combiner) {
#define SAME(name) [COMBINER_##name] = MPI_COMBINER_##name
    static const int values[] = {SAME(NAMED),    SAME(DUP),           SAME(CONTIGUOUS),
                                 SAME(VECTOR),   SAME(HVECTOR),       SAME(INDEXED),
                                 SAME(HINDEXED), SAME(INDEXED_BLOCK), SAME(HINDEXED_BLOCK),
                                 SAME(STRUCT),   SAME(SUBARRAY),      SAME(DARRAY),
                                 SAME(F90_REAL), SAME(F90_COMPLEX),   SAME(F90_INTEGER),
                                 SAME(RESIZED),  SAME(VALUE_INDEX)};
    *result = values[combiner];
}

void set_type_name(struct datatype *type, const char *name) {
    char cut[MPI_MAX_OBJECT_NAME];
    give_text(cut, sizeof cut, name);
    datatype_set_name(type, cut);
}

enum error set_elements(MPI_Status *status, const struct datatype *type, int64_t count) {
    int64_t length;
    enum error error = check_count("count", count);
    if (error || (error = datatype_bytes_of_elements(type, count, &length)))
        return error;
    status_set_hidden(status, length, status_is_cancelled(status));
    return ERROR_NONE;
}

enum error get_envelope(const struct datatype *type, int64_t *integers, int64_t *addresses,
                        int64_t *large_counts, int64_t *datatypes, enum combiner *combiner) {
    struct type_envelope envelope;
    enum error error = datatype_get_envelope(type, large_counts != NULL, &envelope);
    if (error)
        return error;
    *integers = envelope.integers;
    *addresses = envelope.addresses;
    if (large_counts)
        *large_counts = envelope.large_counts;
    *datatypes = envelope.datatypes;
    *combiner = envelope.combiner;
    return ERROR_NONE;
}

enum error get_contents(const struct datatype *type, bool large, MPI_Datatype *handles,
                        struct contents contents) {
    struct type_envelope envelope;
    enum error error = datatype_get_envelope(type, large, &envelope);
    if (error)
        return error;
    if (check_array("array_of_integers", contents.integers, envelope.integers) ||
        check_array("array_of_addresses", contents.addresses, envelope.addresses) ||
        check_array("array_of_large_counts", contents.large_counts, envelope.large_counts) ||
        check_array("array_of_datatypes", handles, envelope.datatypes))
        return ERROR_ARG;
    contents.datatypes = memory_zeroed(envelope.datatypes + 1, sizeof(void *));
    error = datatype_get_contents(type, large, &constants, &contents);
    for (int64_t i = 0; !error && i < envelope.datatypes; i++)
        lend_datatype(&handles[i], contents.datatypes[i]);
    free(contents.datatypes);
    return error;
}

void call_user_op(const struct op *op, void *in, void *inout, int64_t count,
                  struct datatype *type) {
    MPI_Datatype handle;
    give_datatype(&handle, type);
    ((MPI_User_function *)op->function)(in, inout, &(int){(int)count}, &handle);
}

void call_large_user_op(const struct op *op, void *in, void *inout, int64_t count,
                        struct datatype *type) {
    MPI_Datatype handle;
    give_datatype(&handle, type);
    ((MPI_User_function_c *)op->function)(in, inout, &(MPI_Count){count}, &handle);
}

static void call_adapted_op(const struct op *op, void *in, void *inout, int64_t count,
                            struct datatype *type) {
    MPI_Datatype handle;
    give_datatype(&handle, type);
    op->adapter->call(op->function, in, inout, (int)count, handle);
}

enum error adapt_op(struct op *op, const struct op_adapter *adapter, MPI_User_function *function) {
    if (op->predefined)
        return error_set(ERROR_OP, "create an operation", "a predefined one cannot be adapted");
    op->function = (user_function)function;
    op->trampoline = call_adapted_op;
    op->adapter = adapter;
    return ERROR_NONE;
}

enum error free_datatype(struct datatype *type) {
    enum error error = reclaim_datatype(type);
    if (!error && (error = type_free(type)))
        handle_lend(HANDLE_DATATYPE, type); /* the user keeps it */
    return error;
}

enum error check_operands_apart(const void *in, const void *inout, int64_t count) {
    if (ABI_FORGIVES_ALIASING || in != inout || !in || !count)
        return ERROR_NONE;
    return error_set(ERROR_BUFFER, "copy the data to a second buffer first",
                     "inbuf and inoutbuf are the same memory");
}

enum error free_op(struct op *op) {
    if (op->predefined)
        return error_set(ERROR_OP, "free only operations from MPI_Op_create",
                         "op is a predefined operation");
    op_release(op);
    return ERROR_NONE;
}
