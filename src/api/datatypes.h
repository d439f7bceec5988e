/* datatypes.h - the arguments of calls on datatypes and reduction operations, with arguments.h's
 * conventions. */
#pragma once

#include "api/adapter.h"
#include "api/arguments.h"
#include "comm/type_attribute.h"
#include "type/construct.h"
#include "type/decode.h"

enum error take_order(const char *name, int value, int *order);
enum error take_distribution(const char *name, int value, int *distribution);
enum error take_distribution_argument(const char *name, int value, int *argument);
enum error take_typeclass(const char *name, int value, int *typeclass);
enum error take_precision(const char *name, int value, int *precision);
void give_combiner(int *result, enum combiner combiner);

static inline int64_t or_undefined(int64_t count) {
    return count == DATATYPE_UNDEFINED ? MPI_UNDEFINED : count;
}

void set_type_name(struct datatype *type, const char *name);
enum error set_elements(MPI_Status *status, const struct datatype *type, int64_t count);

/* large_counts is NULL except in the _c form. */
enum error get_envelope(const struct datatype *type, int64_t *integers, int64_t *addresses,
                        int64_t *large_counts, int64_t *datatypes, enum combiner *combiner);

/* The datatypes go to handles, in place of contents.datatypes. */
enum error get_contents(const struct datatype *type, bool large, MPI_Datatype *handles,
                        struct contents contents);

/* MPI_Reduce_local's buffers must differ. */
enum error check_operands_apart(const void *in, const void *inout, int64_t count);

/* For an MPI_User_function and an MPI_User_function_c. */
op_trampoline call_user_op, call_large_user_op;

enum error adapt_op(struct op *op, const struct op_adapter *adapter, MPI_User_function *function);

enum error free_datatype(struct datatype *type);
enum error free_op(struct op *op);
