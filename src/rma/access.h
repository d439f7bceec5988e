/* access.h - the one-sided calls that move data. A rank is one of the window's, or RANK_NULL, and
 * datatypes are committed. request is NULL but for the request-based forms.
 *
 * The inline calls finish a correct access to contiguous mapped memory themselves, with all its
 * arguments in registers, and pass any other to the general ones. */
#pragma once

#include "gpu/presence.h"
#include "net/copy.h"
#include "rma/update.h"

/* count elements of type, at a displacement in a rank's part of a window. */
struct target {
    struct window *window;
    int rank;
    int64_t displacement, count;
    struct datatype *type;
};

enum error access_put_any(const struct buffer *origin, const struct target *target,
                          struct request **request);
enum error access_get_any(const struct buffer *origin, const struct target *target,
                          struct request **request);

/* result is NULL for an accumulate. With MPI_NO_OP, origin is ignored. op is NULL for a
 * compare-and-swap, whose operand update.h describes. */
enum error access_update_any(const struct buffer *origin, const struct buffer *result,
                             const struct target *target, struct op *op, struct request **request);

/* The address of the target, if it is size contiguous bytes that may be accessed here and now. */
static ALWAYS_INLINE char *access_shortcut(struct target target, int64_t size) {
    if (unlikely(target.rank == RANK_NULL))
        return NULL;
    const struct member *member = &target.window->members[target.rank];
    int64_t offset;
    if (member->mapped &&
        likely((target.window->all_open | member->open) && target.type->dense &&
               !target.type->true_lower_bound && size == target.count * target.type->size &&
               !__builtin_mul_overflow(target.displacement, member->unit, &offset) && offset >= 0 &&
               offset < member->size && size <= member->size - offset))
        return member->base + offset;
    return NULL;
}

static ALWAYS_INLINE void access_copy(char *to, const char *from, int64_t length) {
    if (length <= CACHE_LINE)
        copy_short(to, from, (size_t)length);
    else
        copy_shared(to, from, (size_t)length);
}

/* Copies made member by member, so that the originals need never be in memory. */
#define SPILL_BUFFER(data) (&(struct buffer){(data).address, (data).type, (data).size})
#define SPILL_TARGET(place)                                                                        \
    (&(struct target){(place).window, (place).rank, (place).displacement, (place).count,           \
                      (place).type})

static ALWAYS_INLINE enum error access_put(struct buffer origin, struct target target) {
    char *address = origin.type ? NULL : access_shortcut(target, origin.size);
    if (!address)
        return access_put_any(SPILL_BUFFER(origin), SPILL_TARGET(target), NULL);
    target.window->stored = true;
    access_copy(address, origin.address, origin.size);
    return ERROR_NONE;
}

static ALWAYS_INLINE enum error access_get(struct buffer origin, struct target target) {
    char *address = origin.type ? NULL : access_shortcut(target, origin.size);
    if (!address)
        return access_get_any(SPILL_BUFFER(origin), SPILL_TARGET(target), NULL);
    access_copy(origin.address, address, origin.size);
    return ERROR_NONE;
}

/* Updates one element of a named datatype, or returns false and does nothing. */
static ALWAYS_INLINE bool access_try_element(struct target target, unsigned op, const char *operand,
                                             char *result) {
    const struct formula *formula = formula_if_known(op, target.type);
    char *address = formula ? access_shortcut(target, formula->unit) : NULL;
    if (address)
        update_element(target.window, target.window->members[target.rank].sharer, formula, address,
                       operand, result);
    return address != NULL;
}

static ALWAYS_INLINE enum error access_accumulate(struct buffer origin, struct target target,
                                                  struct op *op) {
    if (op->predefined && !origin.type && origin.size == target.type->size &&
        access_try_element(target, op->object.number, origin.address, NULL))
        return ERROR_NONE;
    return access_update_any(SPILL_BUFFER(origin), NULL, SPILL_TARGET(target), op, NULL);
}

COLD enum error access_reject_derived(void);

/* These two work on one element of target.type. */
static ALWAYS_INLINE enum error access_fetch_and_op(struct buffer origin, struct buffer result,
                                                    struct target target, struct op *op) {
    if (op->predefined && !origin.type && !result.type &&
        access_try_element(target, op->object.number, origin.address, result.address))
        return ERROR_NONE;
    if (unlikely(!target.type->predefined))
        return access_reject_derived();
    return access_update_any(SPILL_BUFFER(origin), SPILL_BUFFER(result), SPILL_TARGET(target), op,
                             NULL);
}

enum { ACCESS_WIDEST_SWAP = 16 };

/* Any of the three may be in device memory. */
COLD enum error access_swap_anywhere(const void *origin, const void *compare, void *result,
                                     const struct target *target);

static ALWAYS_INLINE enum error access_compare_and_swap(const void *origin, const void *compare,
                                                        void *result, struct target target) {
    if (gpu_is_possible())
        return access_swap_anywhere(origin, compare, result, SPILL_TARGET(target));
    char values[2 * ACCESS_WIDEST_SWAP];
    int64_t size = target.type->size;
    if (likely(target.type->predefined && (uint64_t)size <= ACCESS_WIDEST_SWAP)) {
        copy_short(values, origin, (size_t)size);
        copy_short(values + size, compare, (size_t)size);
    }
    if (access_try_element(target, OP_COMPARE_AND_SWAP, values, result))
        return ERROR_NONE;
    return access_update_any(&(struct buffer){values, NULL, 2 * size},
                             &(struct buffer){result, NULL, size}, SPILL_TARGET(target), NULL,
                             NULL);
}
