#include "api/arguments.h"

#include <inttypes.h>
#include <string.h>

#include "base/numbers.h"

void reject_phase(void) {
    if (world_phase == WORLD_UNSTARTED && runtime_context())
        error_set(ERROR_OTHER, "make this call before the last MPI_Session_finalize",
                  "every session has been finalised");
    else if (world_phase == WORLD_UNSTARTED)
        error_set(ERROR_OTHER, "call MPI_Init or MPI_Init_thread first",
                  "MPI has not been initialised");
    else
        error_set(ERROR_OTHER,
                  "make this call before MPI_Finalize; a destructor can ask MPI_Finalized",
                  "MPI_Finalize has already been called");
}

void reject_null(const char *name) {
    error_set(ERROR_ARG, "pass a valid address", "%s is NULL", name);
}

void reject_negative(const char *name, int64_t value) {
    error_set(ERROR_COUNT, "pass 0 or more; if an int overflowed, use MPI_Count and the _c form",
              "%s is %" PRId64 ", which is negative", name, value);
}

void reject_rank(const char *name, int rank, const struct context *context) {
    error_set(
        ERROR_RANK, "pass one of those ranks; if the program needs more, start it with a larger -n",
        "%s is %d, but the ranks of the %s are 0 to %d", name, rank,
        context_is_inter(context) ? "remote group" : "communicator", context->peers->size - 1);
}

void reject_tag(const char *name, int tag) {
    error_set(ERROR_TAG, "pass a tag from 0 to 2147483647", "%s is %d%s", name, tag,
              tag == MPI_ANY_TAG ? " (MPI_ANY_TAG), which only a receive may use"
                                 : ", which is negative");
}

enum error reject_constant(const char *name, int value, const char *choices) {
    return error_set(ERROR_ARG, "pass one of those constants", "%s is %d, which is not %s", name,
                     value, choices);
}

enum error take_rank(const char *name, int rank, int *result) {
    *result = rank == MPI_PROC_NULL ? RANK_NULL : rank;
    if (rank >= 0 || rank == MPI_PROC_NULL)
        return ERROR_NONE;
    return error_set(ERROR_RANK, "pass a rank of the group, or MPI_PROC_NULL",
                     "%s holds %d, which is negative", name, rank);
}

enum error take_constant(const char *name, int value, const int *values, int count,
                         const char *choices, int *position) {
    for (*position = 0; *position < count; ++*position)
        if (values[*position] == value)
            return ERROR_NONE;
    return reject_constant(name, value, choices);
}

int give_text(char *result, int capacity, const char *text) {
    size_t length = min64((int64_t)strlen(text), capacity - 1);
    memcpy(result, text, length);
    result[length] = '\0';
    return (int)length;
}

enum error take_numbers(struct numbers numbers, int64_t length, struct scratch *scratch,
                        const int64_t **result) {
    if (check_array(numbers.name, numbers.items, length))
        return ERROR_ARG;
    if (numbers.wide && numbers.items) {
        *result = numbers.items;
        return ERROR_NONE;
    }
    const int *narrow = numbers.items;
    int64_t *wide = scratch_take(scratch, length, sizeof *wide);
    for (int64_t i = 0; i < length; i++)
        wide[i] = narrow[i];
    *result = wide;
    return ERROR_NONE;
}

enum error take_committed(const char *name, MPI_Datatype handle, struct datatype **type) {
    if (take_datatype(name, handle, type))
        return ERROR_TYPE;
    if (likely((*type)->committed))
        return ERROR_NONE;
    return error_set(ERROR_TYPE, "call MPI_Type_commit on it first",
                     "%s is a datatype that has not been committed", name);
}

enum error examine_address(const char *name, const void *address, const struct datatype *type) {
    if (address == MPI_IN_PLACE)
        return error_set(ERROR_BUFFER, "pass the address of the data",
                         "%s is MPI_IN_PLACE, which this argument may not be on this rank", name);
    /* NULL is also MPI_BOTTOM, for a datatype of absolute addresses. */
    if (!address && type->size && !type->true_lower_bound)
        return error_set(ERROR_BUFFER, "pass the address of the data, or a count of 0",
                         "%s is NULL, but its count is not 0", name);
    return ERROR_NONE;
}

enum error examine_data(const char *name, const void *address, const char *count_name,
                        int64_t count, const char *type_name, MPI_Datatype handle) {
    struct datatype *type;
    int64_t size;
    if (check_count(count_name, count))
        return ERROR_COUNT;
    if (take_committed(type_name, handle, &type))
        return ERROR_TYPE;
    if (__builtin_mul_overflow(count, type->size, &size))
        return error_set(ERROR_COUNT, "check how the count was computed",
                         "%s is %" PRId64 ", and so many elements of %" PRId64
                         " bytes exceed any memory",
                         count_name, count, type->size);
    return examine_address(name, address, type);
}
