/* info.h - info objects: keys with text values, in the order in which they were first set.
 * Wherever the core takes hints, NULL stands for MPI_INFO_NULL. */
#pragma once

#include "base/error.h"
#include "base/pool.h"

enum { INFO_ENV }; /* the number of MPI_INFO_ENV, which cannot be changed or freed */

struct info {
    struct object object;
    struct info_entry *entries;
    struct info_entry *cursor; /* the one last asked for by its position, or NULL */
    int cursor_position;
};

/* An ABI's MPI_MAX_INFO_KEY and MPI_MAX_INFO_VAL. */
struct info_limits {
    int key, value;
};

extern struct pool info_pool;

/* Makes MPI_INFO_ENV, which fills itself in when it is first read. comm_start calls it. */
void info_start(void);

/* MPI's calls. They work before initialisation and after finalisation too. */
enum error info_create(struct info **info);
enum error info_create_env(int argument_count, char **arguments, struct info **info);
enum error info_dup(struct info *info, struct info **copy);
enum error info_free(struct info *info);
enum error info_set(struct info *info, const char *key, const char *value,
                    struct info_limits limits);
enum error info_delete(struct info *info, const char *key, struct info_limits limits);
enum error info_get(struct info *info, const char *key, int length, char *value, bool *found,
                    struct info_limits limits);
enum error info_get_string(struct info *info, const char *key, int *size, char *value, bool *found,
                           struct info_limits limits);
/* Leaves *length alone when the key is missing. */
enum error info_get_valuelen(struct info *info, const char *key, int *length, bool *found,
                             struct info_limits limits);
enum error info_get_nkeys(struct info *info, int *count);
enum error info_get_nthkey(struct info *info, int position, char *key);

/* For the library's own use: the value of a key, or NULL. info may be NULL. */
const char *info_find(struct info *info, const char *key);

/* For the library's own use: sets a key with no checks. */
void info_put(struct info *info, const char *key, const char *value);

/* Empties MPI_INFO_ENV, so that it describes the job afresh when it is next read. */
void info_forget_env(void);
