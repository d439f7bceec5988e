/* Long updates want vector instructions under a lock, and single ones want a CPU atomic and no
 * lock, but the two are not atomic against each other. So each target is in one of two modes.
 *
 * Guarded: every update takes the target's guard. After a run of single updates, the target turns
 * lock-free: a single update names the target in its own rank's `updating`, checks the mode and
 * uses an atomic. Any other update takes the guard, ends that mode, and waits until no sharer names
 * the target. That scan is paid once for each run of single updates. */
#include "rma/update.h"

#include "base/numbers.h"
#include "base/stock.h"
#include "net/copy.h"
#include "net/pull.h"
#include "rma/control.h"
#include "type/basic.h"

enum {
    SINGLES_BEFORE_LOCK_FREE = 64,
    PIECE = 64 << 10,       /* between two, others get the guard */
    STAGED_PIECE = 8 << 10, /* three of these stay in the first-level cache */
};

enum error update_prepare(struct update *update, struct op *op, struct datatype *type) {
    struct reduction reduction;
    enum error error = reduction_prepare_accumulate(&reduction, op, type);
    if (unlikely(error))
        return error;
    update->kernel = reduction.kernel;
    update->unit = type->basic ? reduction.unit : 1;
    update->op = (uint8_t)op->object.number;
    update->basic = type->basic ? (uint8_t)type->basic->object.number : DATATYPE_BYTE;
    return ERROR_NONE;
}

static void swap_if_equal(void *out, const void *operand, const void *old, int64_t length) {
    bool equal = memcmp((const char *)operand + length, old, length) == 0;
    memmove(out, equal ? operand : old, length);
}

enum error update_prepare_swap(struct update *update, struct datatype *type) {
    enum family family = type->basic ? basic_of(type->basic)->family : FAMILY_PAIR;
    if (unlikely(!type->predefined || family > FAMILY_LOGICAL))
        return error_set(ERROR_TYPE, "pass a predefined integer, logical or byte datatype",
                         "values of this datatype cannot be compared and swapped");
    update->kernel = swap_if_equal;
    update->unit = type->size;
    update->op = OP_COMPARE_AND_SWAP;
    update->basic = (uint8_t)type->basic->object.number;
    return ERROR_NONE;
}

void update_prepare_by_numbers(struct update *update, int op, int basic) {
    if (op == OP_COMPARE_AND_SWAP)
        update_prepare_swap(update, datatype_named(basic));
    else
        update_prepare(update, op_named(op), datatype_named(basic));
}

/* ---- Without the guard ---- */

/* Defines the atomic update of a word of so many bits. */
#define DEFINE_UPDATE_WORD(bits)                                                                   \
    static inline void update_word##bits(const struct update *update, void *address) {             \
        _Atomic uint##bits##_t *word = address;                                                    \
        uint##bits##_t operand[2] = {0}, old, new;                                                 \
        if (update->op != OP_NO_OP)                                                                \
            memcpy(operand, update->operand.address, sizeof old);                                  \
        if (update->op == OP_SUM && basics[update->basic].family == FAMILY_INTEGER) {              \
            old = atomic_fetch_add(word, operand[0]);                                              \
        } else if (update->op == OP_NO_OP) {                                                       \
            old = atomic_load(word);                                                               \
        } else if (update->op == OP_REPLACE) {                                                     \
            old = atomic_exchange(word, operand[0]);                                               \
        } else if (update->op == OP_COMPARE_AND_SWAP) {                                            \
            memcpy(&old, update->operand.address + sizeof old, sizeof old);                        \
            atomic_compare_exchange_strong(word, &old, operand[0]);                                \
        } else {                                                                                   \
            old = atomic_load_explicit(word, memory_order_relaxed);                                \
            do                                                                                     \
                update->kernel(&new, operand, &old, sizeof old);                                   \
            while (!atomic_compare_exchange_weak(word, &old, new));                                \
        }                                                                                          \
        if (update->result.size)                                                                   \
            memcpy(update->result.address, &old, sizeof old);                                      \
    }

DEFINE_UPDATE_WORD(32)
DEFINE_UPDATE_WORD(64)

static inline bool is_single(const struct update *update, const struct site *site) {
    int64_t length = site->length;
    return length == update->unit && (length == 8 || length == 4) && !site->data.type &&
           !update->operand.type && !update->result.type &&
           !((uintptr_t)(site->data.address + site->position) & (length - 1));
}

/* Our exchange then load pair with the store then loads in end_lock_free: one sees the other. */
static inline bool try_lock_free(const struct window *window, const struct update *update,
                                 const struct site *site) {
    atomic_int *updating = &window->self->control->updating;
    atomic_bool *mode = &site->sharer->control->lock_free;
    if (!atomic_load_explicit(mode, memory_order_relaxed))
        return false;
    atomic_exchange(updating, site->sharer->rank + 1);
    bool lock_free = atomic_load(mode);
    if (likely(lock_free) && site->length == 8)
        update_word64(update, site->data.address + site->position);
    else if (lock_free)
        update_word32(update, site->data.address + site->position);
    atomic_store_explicit(updating, 0, memory_order_release);
    return lock_free;
}

static COLD void end_lock_free(const struct window *window, const struct sharer *target) {
    atomic_store(&target->control->lock_free, false);
    for (int i = 0; i < window->sharer_count; i++)
        for (int turn = 0; atomic_load(&window->sharers[i].control->updating) == target->rank + 1;
             turn++)
            control_pause(turn);
}

/* ---- Under the guard ---- */

/* A lone sharer needs none: the library lock keeps its threads apart. */
static inline void enter(const struct window *window, const struct sharer *target) {
    if (window->sharer_count == 1)
        return;
    control_take_guard(target->control);
    if (unlikely(atomic_load_explicit(&target->control->lock_free, memory_order_relaxed)))
        end_lock_free(window, target);
}

static inline void leave(const struct window *window, struct control *control, bool single) {
    if (window->sharer_count == 1)
        return;
    control->single_updates = single ? control->single_updates + 1 : 0;
    if (unlikely(control->single_updates == SINGLES_BEFORE_LOCK_FREE)) {
        control->single_updates = 0;
        atomic_store_explicit(&control->lock_free, true, memory_order_release);
    }
    control_drop_guard(control);
}

static inline void combine(const struct update *update, char *values, const char *operand,
                           char *result, int64_t length) {
    if (result && length <= CACHE_LINE)
        copy_short(result, values, (size_t)length);
    else if (result)
        memcpy(result, values, length);
    update->kernel(values, operand, values, length);
}

static bool combine_staged(const struct update *update, const struct site *site, int64_t position,
                           char *values, const char *operand, char *result, int64_t length) {
    uint64_t address = (uintptr_t)site->data.address + position;
    if (!site->owner)
        buffer_read(&site->data, position, values, length);
    else if ((result || update->op != OP_REPLACE) &&
             !pull_get(site->owner, address, values, length))
        return false;
    combine(update, values, operand, result, length);
    if (update->op == OP_NO_OP)
        return true;
    if (site->owner)
        return pull_put(site->owner, address, values, length);
    buffer_write(&site->data, position, values, length);
    return true;
}

static NOINLINE bool apply_in_pieces(const struct window *window, const struct update *update,
                                     const struct site *site) {
    const struct buffer *operand = &update->operand, *result = &update->result;
    int64_t step =
        !site->owner && (site->data.type || operand->type || result->type) ? STAGED_PIECE : PIECE;
    step = min64(step - step % update->unit, site->length);
    char *stages = stock_take(3 * step);
    bool applied = true;
    for (int64_t done = 0; done < site->length && applied; done += step) {
        int64_t length = min64(step, site->length - done), position = site->position + done;
        char *in = operand->type || !operand->size ? stages : operand->address + done;
        char *out = !result->size ? NULL : result->type ? stages + step : result->address + done;
        if (operand->type)
            buffer_read(operand, done, in, length);
        enter(window, site->sharer);
        if (site->owner || site->data.type)
            applied = combine_staged(update, site, position, stages + 2 * step, in, out, length);
        else
            combine(update, site->data.address + position, in, out, length);
        leave(window, site->sharer->control, false);
        if (out && result->type && applied)
            buffer_write(result, done, out, length);
    }
    stock_give(stages, 3 * step);
    return applied;
}

bool update_apply(const struct window *window, const struct update *update,
                  const struct site *site) {
    bool single = window->all_sharers_map && is_single(update, site);
    if (single && try_lock_free(window, update, site))
        return true;
    if (unlikely(site->owner || site->data.type || update->operand.type || update->result.type ||
                 site->length > PIECE))
        return apply_in_pieces(window, update, site);
    enter(window, site->sharer);
    combine(update, site->data.address + site->position, update->operand.address,
            update->result.size ? update->result.address : NULL, site->length);
    leave(window, site->sharer->control, single);
    return true;
}
