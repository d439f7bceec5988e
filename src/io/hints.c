#include "io/hints.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "boot/boot.h"
#include "comm/environment.h"
#include "io/file.h"

enum {
    PAGE = 4096,
    LOCAL_WINDOW = 512 << 10, /* stays in a core's cache on its way to the kernel */
    CROWDED_WINDOW = 2 << 20, /* where ranks share cores, each round costs context switches */
    REMOTE_WINDOW = 4 << 20,  /* a whole number of stripes on the usual parallel file systems */
    LARGEST_WINDOW = 1 << 30,
    AGGREGATORS_PER_HOST = 4,
    MOST_AGGREGATORS = 128,
};

static const char choice_names[][10] = {"automatic", "enable", "disable"};

/* Keeps *number unless the key holds a number from 1 to most, or above, which counts as most. */
static void read_number(struct info *info, const char *key, int base, int64_t most,
                        int64_t *number) {
    const char *text = info_find(info, key);
    char *end = NULL;
    int64_t value = text ? strtoll(text, &end, base) : 0;
    if (value > 0 && end[strspn(end, " ")] == '\0')
        *number = min64(value, most);
}

static void read_choice(struct info *info, const char *key, enum choice *choice) {
    const char *text = info_find(info, key);
    for (size_t i = 0; text && i < COUNT_OF(choice_names); i++)
        if (strcasecmp(text, choice_names[i]) == 0)
            *choice = (enum choice)i;
}

void file_set_info(struct file *file, struct info *info) {
    struct hints *hints = &file->hints;
    int64_t aggregators = hints->aggregators;
    read_number(info, "cb_nodes", 10, file->context->group->size, &aggregators);
    hints->aggregators = (int)aggregators;
    read_number(info, "cb_buffer_size", 10, LARGEST_WINDOW, &hints->window);
    hints->window = round_up(hints->window, PAGE);
    const char *buffering = info_find(info, "collective_buffering");
    if (buffering)
        hints->aggregate_reads = hints->aggregate_writes =
            strcasecmp(buffering, "false") == 0 ? CHOICE_DISABLE : CHOICE_AUTOMATIC;
    read_choice(info, "romio_cb_read", &hints->aggregate_reads);
    read_choice(info, "romio_cb_write", &hints->aggregate_writes);
    read_choice(info, "romio_ds_read", &hints->sieve_reads);
}

void file_start_hints(struct file *file, int hosts, struct info *info) {
    int64_t permissions = 0666;
    read_number(info, "file_perm", 8, 07777, &permissions);
    int64_t aggregators = min64((int64_t)hosts * AGGREGATORS_PER_HOST, MOST_AGGREGATORS);
    int64_t local_window = boot_job.segment->plan.crowded ? CROWDED_WINDOW : LOCAL_WINDOW;
    file->hints = (struct hints){.window = hosts == 1 ? local_window : REMOTE_WINDOW,
                                 .aggregators = (int)min64(aggregators, file->context->group->size),
                                 .permissions = (unsigned)permissions};
    file_set_info(file, info);
}

static void put_number(struct info *info, const char *key, int64_t number) {
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, number);
    info_put(info, key, text);
}

enum error file_get_info(const struct file *file, struct info **info) {
    const struct hints *hints = &file->hints;
    enum error error = info_create(info);
    if (error)
        return error;
    bool never =
        hints->aggregate_reads == CHOICE_DISABLE && hints->aggregate_writes == CHOICE_DISABLE;
    info_put(*info, "filename", file->name);
    info_put(*info, "collective_buffering", never ? "false" : "true");
    put_number(*info, "cb_buffer_size", hints->window);
    put_number(*info, "cb_nodes", hints->aggregators);
    info_put(*info, "romio_cb_read", choice_names[hints->aggregate_reads]);
    info_put(*info, "romio_cb_write", choice_names[hints->aggregate_writes]);
    info_put(*info, "romio_ds_read", choice_names[hints->sieve_reads]);
    info_put(*info, "mpi_memory_alloc_kinds", environment_memory_kinds());
    return ERROR_NONE;
}
