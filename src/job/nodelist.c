#include "job/nodelist.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

enum { MOST_NAMES = 1 << 24 };

struct range {
    int64_t first, count;
    int width; /* with leading zeros */
};

/* Reads the range after the bracket or comma at text. Returns what follows it, or NULL. */
static const char *read_range(const char *text, struct range *range) {
    char *end;
    if (!isdigit((unsigned char)*++text))
        return NULL;
    long long first = strtoll(text, &end, 10), last = first;
    int width = (int)(end - text);
    if (end[0] == '-' && isdigit((unsigned char)end[1]))
        last = strtoll(end + 1, &end, 10);
    if (width > 18 || last < first || last - first >= MOST_NAMES || (*end != ',' && *end != ']'))
        return NULL;
    *range = (struct range){first, last - first + 1, width};
    return end;
}

/* Counts the numbers in the brackets at text; 0 when they cannot be read. */
static int64_t count_numbers(const char *text) {
    int64_t count = 0;
    for (struct range range; *text != ']'; count += range.count)
        if (!(text = read_range(text, &range)) || range.count > MOST_NAMES - count)
            return 0;
    return count;
}

/* Counts the names of the entry at *text, and moves past it. */
static int64_t count_names(const char **text) {
    int64_t count = **text && **text != ',';
    while (count && *(*text += strcspn(*text, "[,")) == '[') {
        count *= count_numbers(*text);
        *text += strcspn(*text, "]");
        if (count > MOST_NAMES)
            return 0;
    }
    return count;
}

struct walk {
    int64_t to_skip;
    bool (*visit)(const char *name, void *argument);
    void *argument;
    char name[CARD_NAME_SIZE];
};

/* Goes through the count names that the rest of an entry gives. The last brackets vary fastest. */
static bool walk_entry(struct walk *walk, const char *text, int64_t count, size_t used) {
    size_t plain = strcspn(text, "[,");
    if (used + plain >= CARD_NAME_SIZE)
        return false;
    *(char *)mempcpy(walk->name + used, text, plain) = '\0';
    text += plain;
    used += plain;
    if (*text != '[')
        return walk->visit(walk->name, walk->argument);
    int64_t each = max64(count / max64(count_numbers(text), 1), 1);
    const char *rest = text + strcspn(text, "]") + 1;
    for (struct range range; *text != ']' && (text = read_range(text, &range));) {
        int64_t skipped = min64(walk->to_skip / each, range.count);
        walk->to_skip -= skipped * each;
        for (int64_t i = skipped; i < range.count; i++) {
            int digits = snprintf(walk->name + used, CARD_NAME_SIZE - used, "%0*" PRId64,
                                  range.width, range.first + i);
            if (!walk_entry(walk, rest, each, used + (size_t)digits))
                return false;
        }
    }
    return true;
}

void nodelist_visit(const char *list, int position, bool (*visit)(const char *name, void *argument),
                    void *argument) {
    for (struct walk walk = {position, visit, argument, ""};; list += *list == ',') {
        const char *entry = list;
        int64_t count = count_names(&list);
        if (count && count <= walk.to_skip)
            walk.to_skip -= count;
        else if (!count || !walk_entry(&walk, entry, count, 0))
            return;
    }
}

static bool keep_name(const char *name, void *kept) {
    snprintf(kept, CARD_NAME_SIZE, "%s", name);
    return false;
}

bool nodelist_name(const char *list, int position, char name[CARD_NAME_SIZE]) {
    *name = '\0';
    nodelist_visit(list, position, keep_name, name);
    return *name;
}

int nodelist_next_number(struct nodelist_cursor *cursor) {
    for (char *end; isdigit((unsigned char)*cursor->list); cursor->list = end + (*end == ',')) {
        long number = strtol(cursor->list, &end, 10), repeats = 1;
        if (strncmp(end, "(x", 2) == 0) {
            repeats = strtol(end + 2, &end, 10);
            if (*end++ != ')')
                return -1;
        }
        if (number > MOST_NAMES || repeats < 1 || (*end && *end != ','))
            return -1;
        if (cursor->position < repeats) {
            cursor->position++;
            return (int)number;
        }
        cursor->position -= repeats;
    }
    return -1;
}

int nodelist_number(const char *list, int position) {
    return nodelist_next_number(&(struct nodelist_cursor){list, position});
}
