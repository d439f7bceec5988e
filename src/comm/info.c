#include "comm/info.h"

#include <string.h>

#include "base/memory.h"
#include "comm/environment.h"

struct info_entry {
    char *key, *value;
};

struct pool info_pool = {.object_size = sizeof(struct info)};

void info_start(void) {
    pool_take_zeroed(&info_pool);
}

static void clear(struct info *info) {
    for (int i = 0; i < info->count; i++) {
        free(info->entries[i].key);
        free(info->entries[i].value);
    }
    free(info->entries);
    *info = (struct info){.object = info->object};
}

void info_forget_env(void) {
    clear(pool_find(&info_pool, INFO_ENV));
}

/* Few programs read MPI_INFO_ENV, so start-up does not pay for it. */
static struct info *filled(struct info *info) {
    if (info->object.number == INFO_ENV && info->count == 0) {
        environment_describe_process(info, 0, NULL);
        environment_describe_job(info);
    }
    return info;
}

static struct info_entry *find_entry(const struct info *info, const char *key) {
    for (int i = 0; i < info->count; i++)
        if (strcmp(info->entries[i].key, key) == 0)
            return &info->entries[i];
    return NULL;
}

const char *info_find(struct info *info, const char *key) {
    const struct info_entry *entry = info ? find_entry(filled(info), key) : NULL;
    return entry ? entry->value : NULL;
}

static void append(struct info *info, const char *key, const char *value) {
    if (info->count == info->capacity) {
        info->capacity = 2 * info->capacity + 8;
        info->entries = memory_resize(info->entries, (size_t)info->capacity, sizeof *info->entries);
    }
    info->entries[info->count++] =
        (struct info_entry){.key = memory_copy_text(key), .value = memory_copy_text(value)};
}

void info_put(struct info *info, const char *key, const char *value) {
    struct info_entry *entry = find_entry(info, key);
    if (!entry) {
        append(info, key, value);
        return;
    }
    char *previous = entry->value;
    entry->value = memory_copy_text(value);
    free(previous);
}

enum error info_create(struct info **info) {
    *info = pool_take_zeroed(&info_pool);
    return ERROR_NONE;
}

/* The job's keys are left out, so that the result is the same before and after MPI_Init. */
enum error info_create_env(int argument_count, char **arguments, struct info **info) {
    info_create(info);
    environment_describe_process(*info, argument_count, arguments);
    return ERROR_NONE;
}

enum error info_dup(struct info *info, struct info **copy) {
    info_create(copy);
    filled(info);
    for (int i = 0; i < info->count; i++)
        append(*copy, info->entries[i].key, info->entries[i].value);
    return ERROR_NONE;
}

static enum error check_changeable(const struct info *info) {
    if (info->object.number == INFO_ENV)
        return error_set(ERROR_INFO, "work on a copy, from MPI_Info_dup",
                         "MPI_INFO_ENV cannot be changed or freed");
    return ERROR_NONE;
}

enum error info_free(struct info *info) {
    enum error error = check_changeable(info);
    if (!error && object_drop(&info->object)) {
        clear(info);
        pool_give(&info_pool, &info->object);
    }
    return error;
}

/* A key must fit, with its terminator, in the array that users pass to MPI_Info_get_nthkey. */
static enum error check_key(const char *key, struct info_limits limits) {
    size_t length = strlen(key);
    if (length == 0 || length >= (size_t)limits.key)
        return error_set(ERROR_INFO_KEY, "use a key that is not empty and fits MPI_MAX_INFO_KEY",
                         "the key has %zu characters, but must have from 1 to %d", length,
                         limits.key - 1);
    return ERROR_NONE;
}

static enum error check_change(const struct info *info, const char *key,
                               struct info_limits limits) {
    enum error error = check_changeable(info);
    return error ? error : check_key(key, limits);
}

enum error info_set(struct info *info, const char *key, const char *value,
                    struct info_limits limits) {
    enum error error = check_change(info, key, limits);
    if (error)
        return error;
    if (strlen(value) > (size_t)limits.value)
        return error_set(ERROR_INFO_VALUE, "keep values within MPI_MAX_INFO_VAL",
                         "the value for \"%s\" has %zu characters, but the limit is %d", key,
                         strlen(value), limits.value);
    info_put(info, key, value);
    return ERROR_NONE;
}

enum error info_delete(struct info *info, const char *key, struct info_limits limits) {
    enum error error = check_change(info, key, limits);
    if (error)
        return error;
    struct info_entry *entry = find_entry(info, key);
    if (!entry)
        return error_set(ERROR_INFO_NOKEY, "look for the key first, with MPI_Info_get_string",
                         "the info object has no key \"%s\"", key);
    free(entry->key);
    free(entry->value);
    info->count--;
    memmove(entry, entry + 1, (size_t)(info->entries + info->count - entry) * sizeof *entry);
    return ERROR_NONE;
}

/* Sets *found, and *text unless the key is missing. room is the size of the user's buffer. */
static enum error look_up(struct info *info, const char *key, int room, struct info_limits limits,
                          const char **text, bool *found) {
    if (room < 0)
        return error_set(ERROR_ARG, "pass the size of the buffer for the value",
                         "the length of the buffer is %d", room);
    enum error error = check_key(key, limits);
    if (error)
        return error;
    *text = info_find(info, key);
    *found = *text != NULL;
    return ERROR_NONE;
}

/* Writes at most length characters and a terminator. */
static void copy_out(char *value, int length, const char *text) {
    size_t kept = strnlen(text, (size_t)length);
    memcpy(value, text, kept);
    value[kept] = '\0';
}

enum error info_get(struct info *info, const char *key, int length, char *value, bool *found,
                    struct info_limits limits) {
    const char *text = NULL;
    enum error error = look_up(info, key, length, limits, &text, found);
    if (text)
        copy_out(value, length, text);
    return error;
}

enum error info_get_string(struct info *info, const char *key, int *size, char *value, bool *found,
                           struct info_limits limits) {
    if (*size > 0 && !value)
        return error_set(ERROR_ARG, "pass a buffer, or a length of 0 to learn the size",
                         "the buffer for the value is NULL, but its length is %d", *size);
    const char *text = NULL;
    enum error error = look_up(info, key, *size, limits, &text, found);
    if (!text)
        return error;
    if (*size > 0)
        copy_out(value, *size - 1, text);
    *size = (int)strlen(text) + 1;
    return ERROR_NONE;
}

enum error info_get_valuelen(struct info *info, const char *key, int *length, bool *found,
                             struct info_limits limits) {
    const char *text = NULL;
    enum error error = look_up(info, key, 0, limits, &text, found);
    if (text)
        *length = (int)strlen(text);
    return error;
}

enum error info_get_nkeys(struct info *info, int *count) {
    *count = filled(info)->count;
    return ERROR_NONE;
}

enum error info_get_nthkey(struct info *info, int position, char *key) {
    if (position < 0 || position >= filled(info)->count)
        return error_set(ERROR_ARG, "count from 0 to one less than MPI_Info_get_nkeys gives",
                         "there is no key number %d in an info object with %d keys", position,
                         filled(info)->count);
    copy_out(key, INT32_MAX, info->entries[position].key);
    return ERROR_NONE;
}
