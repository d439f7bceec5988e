/* one_sided.h - the arguments of one-sided calls, with arguments.h's conventions. */
#pragma once

#include "api/messages.h"
#include "api/raise.h"
#include "rma/access.h"
#include "rma/epoch.h"
#include "rma/hints.h"

HANDLE_FUNCTIONS(window, HANDLE_WINDOW, MPI_Win, MPI_WIN_NULL, ERROR_WIN)

static inline enum error take_optional_window(const char *name, MPI_Win handle,
                                              struct window **window) {
    *window = NULL;
    return handle == MPI_WIN_NULL ? ERROR_NONE : take_window(name, handle, window);
}

COLD int raise_on_window(const char *function, enum error error, struct window *window);

COLD void reject_target_rank(const char *name, int rank, const struct window *window);
COLD void reject_assertion(const char *name, int assertion);
COLD void reject_lock_type(const char *name, int type);

static ALWAYS_INLINE enum error take_target_rank(const char *name, int rank,
                                                 const struct window *window, int *result) {
    *result = rank;
    if (likely((unsigned)rank < (unsigned)window->size))
        return ERROR_NONE;
    *result = RANK_NULL;
    if (rank == MPI_PROC_NULL)
        return ERROR_NONE;
    reject_target_rank(name, rank, window);
    return ERROR_RANK;
}

/* With a count of 0 the datatype need not be one. */
static ALWAYS_INLINE enum error take_target(const char *name, int rank, int64_t displacement,
                                            const char *count_name, int64_t count,
                                            const char *type_name, MPI_Datatype handle,
                                            struct window *window, struct target *target) {
    *target = (struct target){window, rank, displacement, count, NULL};
    enum error error = take_data(name, window, count_name, count, type_name, handle, &target->type);
    if (unlikely(!count))
        target->type = find_datatype(handle) ? find_datatype(handle) : datatype_named(DATATYPE_INT);
    return unlikely(error) ? error : take_target_rank(name, rank, window, &target->rank);
}

/* The origin of a call that fetches, all of which MPI_NO_OP ignores. */
static ALWAYS_INLINE enum error take_operand(const char *name, const void *address,
                                             const char *count_name, int64_t count,
                                             const char *type_name, MPI_Datatype handle,
                                             const struct op *op, struct buffer *buffer) {
    return take_buffer(name, address, count_name, op->object.number == OP_NO_OP ? 0 : count,
                       type_name, handle, buffer);
}

static ALWAYS_INLINE enum error take_assertion(const char *name, int assertion, unsigned *result) {
    *result = (assertion & MPI_MODE_NOCHECK ? ASSERT_NO_CHECK : 0) |
              (assertion & MPI_MODE_NOSUCCEED ? ASSERT_NO_SUCCEED : 0);
    if (likely(!(assertion & ~(MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT |
                               MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED))))
        return ERROR_NONE;
    reject_assertion(name, assertion);
    return ERROR_ASSERT;
}

static ALWAYS_INLINE enum error take_lock_type(const char *name, int type, bool *exclusive) {
    *exclusive = type == MPI_LOCK_EXCLUSIVE;
    if (likely(*exclusive || type == MPI_LOCK_SHARED))
        return ERROR_NONE;
    reject_lock_type(name, type);
    return ERROR_LOCKTYPE;
}

/* memory is the base of a created window, and else where to store that of an allocated one. */
enum error create_window(enum flavor flavor, void *memory, int64_t size, int64_t unit,
                         struct info *hints, struct comm *comm, struct window **window);
