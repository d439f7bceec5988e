#include "comm/info.h"

#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "comm/environment.h"

#define uthash_malloc(size) memory_allocate(size)
#include <uthash.h>

struct info_entry {
    UT_hash_handle hh;
    char *value;
    char key[];
};

struct pool info_pool = {.object_size = sizeof(struct info)};

void info_start(void) {
    pool_take_zeroed(&info_pool);
}

static void remove_entry(struct info *info, struct info_entry *entry) {
    HASH_DEL(info->entries, entry);
    free(entry->value);
    free(entry);
    info->cursor = NULL;
}

static void clear(struct info *info) {
    while (info->entries)
        remove_entry(info, info->entries); // NOLINT(clang-analyzer-unix.Malloc)
}

void info_forget_env(void) {
    clear(pool_find(&info_pool, INFO_ENV));
}

/* Few programs read MPI_INFO_ENV, so start-up does not pay for it. */
static struct info *filled(struct info *info) {
    if (info->object.number == INFO_ENV && !info->entries) {
        environment_describe_process(info, 0, NULL);
        environment_describe_job(info);
    }
    return info;
}

static struct info_entry *find_entry(const struct info *info, const char *key) {
    struct info_entry *entry;
    HASH_FIND_STR(info->entries, key, entry);
    return entry;
}

const char *info_find(struct info *info, const char *key) {
    const struct info_entry *entry = info ? find_entry(filled(info), key) : NULL;
    return entry ? entry->value : NULL;
}

static void append(struct info *info, const char *key, const char *value) {
    size_t length = strlen(key);
    struct info_entry *entry = memory_allocate(sizeof *entry + length + 1);
    memcpy(entry->key, key, length + 1);
    entry->value = memory_copy_text(value);
    HASH_ADD_KEYPTR(hh, info->entries, entry->key, length, entry);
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
    for (const struct info_entry *entry = filled(info)->entries; entry; entry = entry->hh.next)
        append(*copy, entry->key, entry->value);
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
    remove_entry(info, entry);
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
    filled(info);
    *count = (int)HASH_COUNT(info->entries);
    return ERROR_NONE;
}

/* Walks from the nearest of the first entry, the last, and the cursor. */
static const struct info_entry *entry_at(struct info *info, int position, int count) {
    int from_end = count - 1 - position;
    if (!info->cursor || min64(position, from_end) < abs(position - info->cursor_position)) {
        const UT_hash_table *table = info->entries->hh.tbl;
        info->cursor = position <= from_end ? info->entries : ELMT_FROM_HH(table, table->tail);
        info->cursor_position = position <= from_end ? 0 : count - 1;
    }
    for (; info->cursor_position < position; info->cursor_position++)
        info->cursor = info->cursor->hh.next;
    for (; info->cursor_position > position; info->cursor_position--)
        info->cursor = info->cursor->hh.prev;
    return info->cursor;
}

enum error info_get_nthkey(struct info *info, int position, char *key) {
    int count = 0;
    info_get_nkeys(info, &count);
    if (position < 0 || position >= count)
        return error_set(ERROR_ARG, "count from 0 to one less than MPI_Info_get_nkeys gives",
                         "there is no key number %d in an info object with %d keys", position,
                         count);
    copy_out(key, INT32_MAX, entry_at(info, position, count)->key);
    return ERROR_NONE;
}
