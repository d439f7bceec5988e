#include "launch/hostlist.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/words.h"
#include "job/textfile.h"

enum { NAME_SIZE = 256, MOST_DIGITS = 18, MOST_BRACKETS = 16, UNSET = -1 };

static const char forms[] = "write each host as NAME, NAME:SLOTS or, in a file, NAME slots=SLOTS";

/* What an entry says beside its name. */
struct details {
    int slots, max_slots;
    const char *user;
};

struct host_entry *hostlist_find(const struct hostlist *list, const char *name) {
    struct host_entry *entry;
    HASH_FIND_STR(list->entries, name, entry);
    return entry;
}

struct host_entry *hostlist_add_host(struct hostlist *list, const char *name, int slots) {
    struct host_entry *entry = hostlist_find(list, name);
    if (entry) {
        entry->has_slots = true;
    } else {
        entry = memory_zeroed(1, sizeof *entry);
        entry->name = memory_copy_text(name);
        HASH_ADD_KEYPTR(hh, list->entries, entry->name, strlen(name), entry);
    }
    entry->slots = (int)min64((int64_t)entry->slots + slots, MOST_RANKS);
    return entry;
}

void hostlist_clear(struct hostlist *list) {
    struct host_entry *entry = list->entries;
    HASH_CLEAR(hh, list->entries);
    list->names_in_ranges = 0;
    while (entry) {
        struct host_entry *next = entry->hh.next;
        free(entry->name);
        free(entry);
        entry = next;
    }
}

static bool is_ipv6(const char *text, size_t length) {
    char address[INET6_ADDRSTRLEN];
    snprintf(address, sizeof address, "%.*s", (int)min64(length, strcspn(text, "%")), text);
    return inet_pton(AF_INET6, address, &(struct in6_addr){0}) == 1;
}

/* A name becomes an argument of the remote shell, so it must not pass for an option. */
static bool is_name(const char *name) {
    for (const char *letter = name; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && !strchr("-_.:%@", *letter))
            return false;
    const char *at = strrchr(name, '@');
    const char *host = at ? at + 1 : name;
    return *name != '-' && at != name &&
           (isalnum((unsigned char)*host) || is_ipv6(host, NAME_SIZE));
}

static enum error add_name(struct hostlist *list, const char *text, const struct details *details) {
    char name[NAME_SIZE];
    int length = snprintf(name, sizeof name, "%s%s%s", details->user ? details->user : "",
                          details->user ? "@" : "", text);
    if (length >= NAME_SIZE || !is_name(name))
        return error_set(ERROR_ARG, forms, "\"%.80s\" is not a host name", name);
    char *at = strrchr(name, '@');
    for (char *letter = at ? at : name; *letter && *letter != '%'; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    if (HASH_COUNT(list->entries) >= MOST_HOSTS && !hostlist_find(list, name))
        return error_set(ERROR_ARG, NULL, "there are more than %d hosts", MOST_HOSTS);
    int slots = details->slots != UNSET ? details->slots : details->max_slots;
    struct host_entry *entry = hostlist_add_host(list, name, slots != UNSET ? slots : 1);
    entry->has_slots |= slots != UNSET;
    if (details->max_slots != UNSET)
        entry->max_slots = (int)min64(entry->max_slots + details->max_slots, MOST_RANKS);
    return ERROR_NONE;
}

/* Reads "7" or "01-16" at text, and returns what follows it, or NULL. */
static const char *read_range(const char *text, long *first, long *last, int *width) {
    char *end;
    if (!isdigit((unsigned char)*text))
        return NULL;
    *first = *last = strtol(text, &end, 10);
    *width = (int)(end - text);
    if (end[0] == '-' && isdigit((unsigned char)end[1]))
        *last = strtol(end + 1, &end, 10);
    bool is_sound = *first <= *last && *width <= MOST_DIGITS && end - text <= 2 * MOST_DIGITS;
    return is_sound && (*end == ',' || *end == ']') ? end : NULL;
}

/* How many names a pattern stands for, up to a little past the limit; 0 if it cannot be read. */
static int64_t count_names(const char *pattern) {
    int64_t names = 1;
    for (int brackets = 0; (pattern = strchr(pattern, '[')); brackets++) {
        int64_t choices = 0;
        while (*pattern != ']') {
            long first, last;
            if (brackets == MOST_BRACKETS ||
                !(pattern = read_range(pattern + 1, &first, &last, &(int){0})))
                return 0;
            choices += min64(last - first, MOST_HOSTS) + 1;
        }
        names = min64(names * min64(choices, MOST_HOSTS + 1), MOST_HOSTS + 1);
    }
    return names;
}

/* Adds the names that start with the first used bytes of name, and go on as the pattern says. */
static enum error expand(struct hostlist *list, char name[NAME_SIZE + 1], int used,
                         const char *pattern, const struct details *details) {
    int plain = (int)strcspn(pattern, "[");
    used += snprintf(name + used, (size_t)(NAME_SIZE + 1 - used), "%.*s", plain, pattern);
    if (!pattern[plain] || used >= NAME_SIZE)
        return add_name(list, name, details);
    const char *close = strchr(pattern + plain, ']');
    enum error error = ERROR_NONE;
    for (const char *cursor = pattern + plain; !error && cursor && cursor != close;) {
        long first = 0, last = 0;
        int width = 0;
        cursor = read_range(cursor + 1, &first, &last, &width);
        for (long step = 0; !error && step <= last - first; step++) {
            int digits =
                snprintf(name + used, (size_t)(NAME_SIZE + 1 - used), "%0*ld", width, first + step);
            error = expand(list, name, (int)min64(used + digits, NAME_SIZE), close + 1, details);
        }
    }
    return error;
}

static enum error add_pattern(struct hostlist *list, const char *pattern,
                              const struct details *details) {
    int64_t names = count_names(pattern);
    if (!names)
        return error_set(ERROR_ARG, "write a range like node[01-16] or node[1,3,7-9]",
                         "the range in \"%.80s\" cannot be read", pattern);
    if (strchr(pattern, '[') && (list->names_in_ranges += (int)names) > MOST_HOSTS)
        return error_set(ERROR_ARG, "check the ranges",
                         "with \"%.80s\", the ranges stand for more than %d hosts", pattern,
                         MOST_HOSTS);
    return expand(list, (char[NAME_SIZE + 1]){0}, 0, pattern, details);
}

static enum error read_slots(const char *text, int *slots) {
    int number;
    if (!word_to_number(text, &number) || number > MOST_RANKS)
        return error_set(ERROR_ARG, forms, "\"%.80s\" is not a number of slots", text);
    if (*slots != UNSET && *slots != number)
        return error_set(ERROR_ARG, forms, "it gives both %d and %d slots", *slots, number);
    *slots = number;
    return ERROR_NONE;
}

/* Reads "4", "slots=4" and the like. */
static enum error read_detail(char *word, struct details *details) {
    char *value = strchr(word, '=');
    if (!value)
        return read_slots(word, &details->slots);
    *value++ = '\0';
    if (word_is_one_of(word, (const char *[]){"slots", "slot", "cpu", "cpus", "count", NULL}))
        return read_slots(value, &details->slots);
    if (word_is_one_of(word, (const char *[]){"max_slots", "max-slots", NULL}))
        return read_slots(value, &details->max_slots);
    if (word_is_one_of(word, (const char *[]){"user", "username", NULL}))
        details->user = value;
    else if (!word_is_one_of(word, (const char *[]){"ifhn", "binding", NULL})) /* we find both */
        return error_set(ERROR_ARG, forms, "\"%.80s=\" means nothing here", word);
    return ERROR_NONE;
}

static enum error add_entry(struct hostlist *list, char *entry, struct details details) {
    char *at = strchr(entry, '@');
    char *host = at ? at + 1 : entry;
    char *close = strchr(host, ']');
    char *rest = is_ipv6(host, strlen(host)) ? NULL : host;
    if (*host == '[' && close && is_ipv6(host + 1, (size_t)(close - host - 1))) {
        memmove(close, close + 1, strlen(close));
        memmove(host, host + 1, strlen(host));
        rest = close - 1;
    }
    strsep(&rest, ":");
    enum error error = ERROR_NONE;
    while (rest && !error)
        error = read_detail(strsep(&rest, ":"), &details);
    return error ? error : add_pattern(list, entry, &details);
}

/* Commas inside a range separate numbers, not entries. */
static enum error add_entries(struct hostlist *list, char *text, const struct details *details) {
    enum error error = ERROR_NONE;
    while (*text && !error) {
        char *end = text;
        for (bool in_range = false; *end && (in_range || !strchr(", \t\r\n", *end)); end++)
            in_range = *end == '[' || (in_range && *end != ']');
        char *next = end + (*end != '\0');
        *end = '\0';
        if (*text)
            error = add_entry(list, text, *details);
        text = next;
    }
    return error;
}

enum error hostlist_add(struct hostlist *list, const char *text) {
    char *copy = memory_copy_text(text);
    enum error error = add_entries(list, copy, &(struct details){UNSET, UNSET, NULL});
    free(copy);
    if (!error && !list->entries)
        return error_set(ERROR_ARG, forms, "the list of hosts is empty");
    return error;
}

static enum error read_line(void *list, char *line) {
    struct details details = {UNSET, UNSET, NULL};
    enum error error = ERROR_NONE;
    textfile_tidy(line, "=:,");
    char *entries = strsep(&line, " ");
    while (line && !error)
        error = read_detail(strsep(&line, " "), &details);
    return error ? error : add_entries(list, entries, &details);
}

enum error hostlist_read_text(struct hostlist *list, const char *text, const char *path) {
    enum error error = textfile_parse(text, path, read_line, list);
    return error || list->entries ? error : error_set(ERROR_ARG, forms, "%s names no host", path);
}

enum error hostlist_read_file(struct hostlist *list, const char *path) {
    char *text;
    enum error error = textfile_load(path, "hostfile", &text);
    if (text)
        error = hostlist_read_text(list, text, path);
    free(text);
    return error;
}
