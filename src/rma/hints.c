#include "rma/hints.h"

#include <strings.h>

#include "base/memory.h"
#include "comm/environment.h"

enum { HINT_GAPS, HINT_ALIGNMENT, MEMORY_HINTS, LARGEST_ALIGNMENT = 1 << 30 };

static bool is_truth(const char *value) {
    return strcasecmp(value, "true") == 0 || strcasecmp(value, "false") == 0;
}

static bool is_number(const char *value) {
    return *value && !value[strspn(value, "0123456789")];
}

static bool is_alignment(const char *value) {
    long long alignment = is_number(value) ? strtoll(value, NULL, 10) : 0;
    return alignment > 0 && alignment <= LARGEST_ALIGNMENT && !(alignment & (alignment - 1));
}

static bool is_ordering(const char *value) {
    return strcmp(value, "none") == 0 || (*value && !value[strspn(value, "raw, ")]);
}

static bool is_promise_of_ops(const char *value) {
    return strcmp(value, "same_op") == 0 || strcmp(value, "same_op_no_op") == 0;
}

static const struct hint {
    const char *key, *fallback; /* with no fallback, it is reported only once it is set */
    bool (*is_valid)(const char *value);
} known[] = {
    [HINT_GAPS] = {"alloc_shared_noncontig", "false", is_truth},
    [HINT_ALIGNMENT] = {"mpi_minimum_memory_alignment", NULL, is_alignment},
    {"no_locks", "false", is_truth},
    {"accumulate_ordering", "rar,raw,war,waw", is_ordering},
    {"accumulate_ops", "same_op_no_op", is_promise_of_ops},
    {"mpi_accumulate_granularity", "0", is_number},
    {"same_size", "false", is_truth},
    {"same_disp_unit", "false", is_truth},
};

static const char *value_of(const struct window *window, size_t hint) {
    return window->hints && window->hints[hint] ? window->hints[hint] : known[hint].fallback;
}

/* A value that makes no sense changes nothing. */
enum error hints_set(struct window *window, struct info *hints) {
    for (size_t i = window->context ? MEMORY_HINTS : 0; hints && i < COUNT_OF(known); i++) {
        const char *value = info_find(hints, known[i].key);
        if (!value || !known[i].is_valid(value))
            continue;
        if (!window->hints)
            window->hints = memory_zeroed(COUNT_OF(known), sizeof *window->hints);
        free(window->hints[i]);
        window->hints[i] = memory_copy_text(value);
    }
    return ERROR_NONE;
}

enum error hints_get(struct window *window, struct info **hints) {
    info_create(hints);
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (value_of(window, i))
            info_put(*hints, known[i].key, value_of(window, i));
    info_put(*hints, "mpi_memory_alloc_kinds", environment_memory_kinds());
    return ERROR_NONE;
}

void hints_free(struct window *window) {
    for (size_t i = 0; window->hints && i < COUNT_OF(known); i++)
        free(window->hints[i]);
    free((void *)window->hints);
}

bool hints_allow_gaps(const struct window *window) {
    return strcasecmp(value_of(window, HINT_GAPS), "true") == 0;
}

int64_t hints_alignment(const struct window *window) {
    const char *value = value_of(window, HINT_ALIGNMENT);
    return value ? strtoll(value, NULL, 10) : 0;
}
