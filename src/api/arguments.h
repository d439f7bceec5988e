/* arguments.h - checks and conversions for the kinds of argument that all chapters share.
 *
 * check_KIND tests a value, take_KIND also turns it into the core's, and give_KIND turns a result
 * back. name is the argument's, for the message. A check is a few compares; whatever describes a
 * failure is cold and out of line, and its caller returns a constant class, so that no value has
 * to outlive that call. */
#pragma once

#include <limits.h>

#include "api/handles.h"
#include "api/scratch.h"
#include "comm/runtime.h"
#include "comm/world.h"

_Static_assert(MPI_UNDEFINED == UNDEFINED, "MPI_UNDEFINED passes without translation");

COLD void reject_phase(void);
COLD void reject_null(const char *name);
COLD void reject_negative(const char *name, int64_t value);
COLD void reject_rank(const char *name, int rank, const struct context *context);
COLD void reject_tag(const char *name, int tag);

/* For a value that is none of the constants it may be, which choices lists. */
COLD enum error reject_constant(const char *name, int value, const char *choices);

static ALWAYS_INLINE enum error check_running(void) {
    if (likely(atomic_load_explicit(&runtime_users, memory_order_relaxed)))
        return ERROR_NONE;
    reject_phase();
    return ERROR_OTHER;
}

static ALWAYS_INLINE enum error check_given(const char *name, bool given) {
    if (likely(given))
        return ERROR_NONE;
    reject_null(name);
    return ERROR_ARG;
}

#define check_function(name, function) check_given(name, (function) != NULL)

static ALWAYS_INLINE enum error check_pointer(const char *name, const void *pointer) {
    return check_given(name, pointer);
}

static ALWAYS_INLINE enum error check_array(const char *name, const void *items, int64_t length) {
    return check_given(name, items || length <= 0);
}

static ALWAYS_INLINE enum error check_count(const char *name, int64_t count) {
    if (likely(count >= 0))
        return ERROR_NONE;
    reject_negative(name, count);
    return ERROR_COUNT;
}

static ALWAYS_INLINE enum error take_count(const char *name, int64_t count, int64_t *result) {
    *result = count;
    return check_count(name, count);
}

static inline enum error take_memory_size(const char *name, int64_t size, int64_t *result) {
    return take_count(name, size, result) ? ERROR_SIZE : ERROR_NONE;
}

/* A caller that passed an int may have left anything in the upper half of the register. No real
 * partition has 2^40 elements, so such a count is cut to its lower half. */
static inline enum error take_partition_count(const char *name, int64_t count, int64_t *result) {
    return take_count(name, (uint64_t)count >> 40 ? (int)count : count, result);
}

static ALWAYS_INLINE enum error check_tag(const char *name, int tag) {
    if (likely(tag >= 0))
        return ERROR_NONE;
    reject_tag(name, tag);
    return ERROR_TAG;
}

/* A member of a group, whose size the core checks, or MPI_PROC_NULL. */
enum error take_rank(const char *name, int rank, int *result);

static ALWAYS_INLINE void give_rank(int *result, int rank) {
    *result = rank == RANK_NULL ? MPI_PROC_NULL : rank == RANK_ANY ? MPI_ANY_SOURCE : rank;
}

/* Finds the position of value among the ABI's values for the members of one of the core's enums. */
enum error take_constant(const char *name, int value, const int *values, int count,
                         const char *choices, int *position);

static inline void give_logical(int *result, bool value) {
    *result = value;
}

/* Copies as much of text as fits, with its terminator, and returns the length of the copy. */
int give_text(char *result, int capacity, const char *text);

/* A number is an int, or has 64 bits when wide. */
static ALWAYS_INLINE int64_t number_load(const void *number, bool wide) {
    return wide ? *(const int64_t *)number : *(const int *)number;
}

/* A result that an int cannot hold is MPI_UNDEFINED. */
static ALWAYS_INLINE void number_store(void *number, bool wide, int64_t value) {
    if (wide)
        *(int64_t *)number = value;
    else
        *(int *)number = value > INT_MAX ? MPI_UNDEFINED : (int)value;
}

/* An argument that is an array of such numbers. */
struct numbers {
    const char *name;
    const void *items;
    bool wide;
};

static inline struct numbers numbers_of(const char *name, const void *items, bool wide) {
    return (struct numbers){name, items, wide};
}

/* The result is the user's own array, or a widened copy in scratch. */
enum error take_numbers(struct numbers numbers, int64_t length, struct scratch *scratch,
                        const int64_t **result);

enum error take_committed(const char *name, MPI_Datatype handle, struct datatype **type);

/* NULL, and MPI_IN_PLACE in every ABI. */
static ALWAYS_INLINE bool is_special_address(const void *address) {
    return (uintptr_t)address + 1 <= 2;
}

COLD enum error examine_address(const char *name, const void *address, const struct datatype *type);

/* The address of count elements. */
static ALWAYS_INLINE enum error check_elements(const char *name, const void *address, int64_t count,
                                               const struct datatype *type) {
    return count && unlikely(is_special_address(address)) ? examine_address(name, address, type)
                                                          : ERROR_NONE;
}

COLD enum error examine_data(const char *name, const void *address, const char *count_name,
                             int64_t count, const char *type_name, MPI_Datatype handle);

/* An address, a count and a datatype together. With a count of 0 the other two are ignored. */
static ALWAYS_INLINE enum error take_data(const char *name, const void *address,
                                          const char *count_name, int64_t count,
                                          const char *type_name, MPI_Datatype handle,
                                          struct datatype **type) {
    *type = likely(count) ? find_datatype(handle) : datatype_named(DATATYPE_BYTE);
    int64_t size;
    if (!count || likely(*type && (*type)->committed && count > 0 && !is_special_address(address) &&
                         !__builtin_mul_overflow(count, (*type)->size, &size)))
        return ERROR_NONE;
    return examine_data(name, address, count_name, count, type_name, handle);
}
