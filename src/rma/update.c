/* Long updates want vector instructions under a lock, and single ones want a CPU atomic and no
 * lock, but the two are not atomic against each other. So each target is in one of two modes.
 *
 * Guarded: every update takes the target's guard. After a run of single updates, the target turns
 * lock-free: a single update names the target in its own rank's `updating`, checks the mode and
 * uses an atomic. Any other update takes the guard, ends that mode, and waits until no sharer names
 * the target. That scan is paid once for each run of single updates. */
#include "rma/update.h"

#include "base/inject.h"
#include "base/numbers.h"
#include "base/stock.h"
#include "net/copy.h"
#include "net/pull.h"
#include "rma/control.h"
#include "type/basic.h"

enum {
    DEVICE_PIECE = 512 << 10,
    SINGLES_BEFORE_LOCK_FREE = 64,
    PIECE = 64 << 10,       /* between two, others get the guard */
    STAGED_PIECE = 8 << 10, /* three of these stay in the first-level cache */
};

struct formula formulas[OP_COMPARE_AND_SWAP + 1][DATATYPE_NAMED_COUNT];

static const struct formula *remember(int op, const struct datatype *basic,
                                      reduction_kernel *kernel) {
    uint32_t number = basic->object.number;
    formulas[op][number] = (struct formula){
        kernel, basic->size, op, number, op == OP_SUM && basic_of(basic)->family == FAMILY_INTEGER};
    return &formulas[op][number];
}

/* A datatype with no one basic type can only be replaced or read, as bytes, or else is empty. */
enum error formula_for_op(struct op *op, struct datatype *type, const struct formula **formula) {
    struct reduction reduction;
    enum error error = reduction_prepare_accumulate(&reduction, op, type);
    if (unlikely(error))
        return error;
    int number = type->basic || op->object.number == OP_NO_OP ? (int)op->object.number : OP_REPLACE;
    if (!type->basic)
        reduction_prepare_accumulate(&reduction, op_named(number), datatype_named(DATATYPE_BYTE));
    *formula = remember(number, reduction.type->basic, reduction.kernel);
    return ERROR_NONE;
}

static void swap_if_equal(void *out, const void *operand, const void *old, int64_t length) {
    bool equal = memcmp((const char *)operand + length, old, length) == 0;
    memmove(out, equal ? operand : old, length);
}

enum error formula_for_swap(struct datatype *type, const struct formula **formula) {
    if (!type->predefined || !type->basic || basic_of(type->basic)->family > FAMILY_LOGICAL)
        return error_set(ERROR_TYPE, "pass a predefined integer, logical or byte datatype",
                         "values of this datatype cannot be compared and swapped");
    *formula = remember(OP_COMPARE_AND_SWAP, type->basic, swap_if_equal);
    return ERROR_NONE;
}

const struct formula *formula_of_numbers(int op, int basic) {
    if (op > OP_COMPARE_AND_SWAP || basic >= DATATYPE_NAMED_COUNT)
        return NULL;
    const struct formula *formula = &formulas[op][basic];
    if (unlikely(!formula->kernel) && op == OP_COMPARE_AND_SWAP)
        formula_for_swap(datatype_named(basic), &formula);
    else if (unlikely(!formula->kernel))
        formula_for_op(op_named(op), datatype_named(basic), &formula);
    return formula;
}

/* ---- Without the guard ---- */

/* Defines the atomic update of a word of so many bits. */
#define DEFINE_UPDATE_WORD(bits)                                                                   \
    static inline void update_word##bits(const struct formula *formula, void *address,             \
                                         const char *operand, char *result) {                      \
        _Atomic uint##bits##_t *word = address;                                                    \
        uint##bits##_t value = 0, old;                                                             \
        if (formula->op != OP_NO_OP)                                                               \
            memcpy(&value, operand, sizeof value);                                                 \
        if (formula->adds_integers) {                                                              \
            old = atomic_fetch_add(word, value);                                                   \
        } else if (formula->op == OP_NO_OP) {                                                      \
            old = atomic_load(word);                                                               \
        } else if (formula->op == OP_REPLACE) {                                                    \
            old = atomic_exchange(word, value);                                                    \
        } else if (formula->op == OP_COMPARE_AND_SWAP) {                                           \
            memcpy(&old, operand + sizeof old, sizeof old);                                        \
            atomic_compare_exchange_strong(word, &old, value);                                     \
        } else {                                                                                   \
            old = atomic_load_explicit(word, memory_order_relaxed);                                \
            do                                                                                     \
                formula->kernel(&value, operand, &old, sizeof old);                                \
            while (!atomic_compare_exchange_weak(word, &old, value));                              \
        }                                                                                          \
        if (result)                                                                                \
            memcpy(result, &old, sizeof old);                                                      \
    }

DEFINE_UPDATE_WORD(32)
DEFINE_UPDATE_WORD(64)

/* Our exchange then load pair with the store then loads in end_lock_free: one sees the other. */
static inline bool try_lock_free(const struct window *window, const struct sharer *sharer,
                                 const struct formula *formula, char *address, const char *operand,
                                 char *result) {
    atomic_int *updating = &window->self->control->updating;
    atomic_bool *mode = &sharer->control->lock_free;
    if (!atomic_load_explicit(mode, memory_order_relaxed))
        return false;
    inject_delay();
    atomic_exchange(updating, sharer->rank + 1);
    bool lock_free = atomic_load(mode);
    inject_delay();
    if (likely(lock_free) && formula->unit == 8)
        update_word64(formula, address, operand, result);
    else if (lock_free)
        update_word32(formula, address, operand, result);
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
static inline void enter(struct window *window, const struct sharer *target) {
    window->stored = true;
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

static inline void combine(const struct formula *formula, char *values, const char *operand,
                           char *result, int64_t length) {
    if (result && length <= CACHE_LINE)
        copy_short(result, values, (size_t)length);
    else if (result)
        memcpy(result, values, length);
    inject_delay();
    formula->kernel(values, operand, values, length);
}

static bool combine_staged(const struct update *update, const struct site *site, int64_t position,
                           char *values, const char *operand, char *result, int64_t length) {
    uint64_t address = (uintptr_t)site->data.address + position;
    if (!site->owner)
        buffer_read(&site->data, position, values, length);
    else if ((result || update->formula->op != OP_REPLACE) &&
             !pull_get(site->owner, address, values, length))
        return false;
    combine(update->formula, values, operand, result, length);
    if (update->formula->op == OP_NO_OP)
        return true;
    if (site->owner)
        return pull_put(site->owner, address, values, length);
    buffer_write(&site->data, position, values, length);
    return true;
}

static NOINLINE bool apply_in_pieces(struct window *window, const struct update *update,
                                     const struct site *site) {
    const struct buffer *operand = &update->operand, *result = &update->result;
    int64_t step =
        !site->owner && (site->data.type || operand->type || result->type) ? STAGED_PIECE : PIECE;
    if (buffer_is_on_device(&site->data) || buffer_is_on_device(operand) ||
        buffer_is_on_device(result))
        step = DEVICE_PIECE;
    step = min64(step - step % update->formula->unit, site->length);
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
            combine(update->formula, site->data.address + position, in, out, length);
        leave(window, site->sharer->control, false);
        if (out && result->type && applied)
            buffer_write(result, done, out, length);
    }
    stock_give(stages, 3 * step);
    return applied;
}

static NOINLINE void apply_guarded(struct window *window, const struct sharer *sharer,
                                   const struct formula *formula, char *address,
                                   const char *operand, char *result, int64_t length, bool single) {
    enter(window, sharer);
    combine(formula, address, operand, result, length);
    leave(window, sharer->control, single);
}

void update_element(struct window *window, const struct sharer *sharer,
                    const struct formula *formula, char *address, const char *operand,
                    char *result) {
    unsigned unit = formula->unit;
    bool single =
        window->all_sharers_map && (unit == 8 || unit == 4) && !((uintptr_t)address & (unit - 1));
    if (!single || !try_lock_free(window, sharer, formula, address, operand, result))
        apply_guarded(window, sharer, formula, address, operand, result, unit, single);
}

bool update_apply(struct window *window, const struct update *update, const struct site *site) {
    if (site->owner || site->data.type || update->operand.type || update->result.type ||
        site->length > PIECE)
        return apply_in_pieces(window, update, site);
    char *address = site->data.address + site->position;
    char *result = update->result.size ? update->result.address : NULL;
    if (site->length == update->formula->unit)
        update_element(window, site->sharer, update->formula, address, update->operand.address,
                       result);
    else
        apply_guarded(window, site->sharer, update->formula, address, update->operand.address,
                      result, site->length, false);
    return true;
}
