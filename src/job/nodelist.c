#include "job/nodelist.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NAMES = 1 << 24 };

/* Counts the numbers in the brackets at text; 0 when they cannot be read. Writes the one at the
 * position, with its leading zeros. */
static int64_t read_ranges(const char *text, int64_t position, char digits[24]) {
    int64_t count = 0;
    for (char *end; *text != ']'; text = end) {
        if (!isdigit((unsigned char)*++text))
            return 0;
        long long first = strtoll(text, &end, 10), last = first;
        int width = (int)(end - text);
        if (end[0] == '-' && isdigit((unsigned char)end[1]))
            last = strtoll(end + 1, &end, 10);
        if (width > 18 || last < first || last - first >= MOST_NAMES - count ||
            (*end != ',' && *end != ']'))
            return 0;
        if (position >= count && position - count <= last - first)
            snprintf(digits, 24, "%0*lld", width, first + (position - count));
        count += last - first + 1;
    }
    return count;
}

/* Counts the names of the entry at *text, and moves past it. */
static int64_t count_names(const char **text) {
    int64_t count = **text && **text != ',';
    while (count && *(*text += strcspn(*text, "[,")) == '[') {
        count *= read_ranges(*text, -1, NULL);
        *text += strcspn(*text, "]");
        if (count > MOST_NAMES)
            return 0;
    }
    return count;
}

/* The last brackets vary fastest. */
static bool write_name(const char *entry, int64_t count, int64_t position, char *name) {
    for (size_t used = 0; used < CARD_NAME_SIZE;) {
        int plain = (int)strcspn(entry, "[,");
        char digits[24] = "";
        int64_t choices = entry[plain] == '[' ? read_ranges(entry + plain, -1, NULL) : 0;
        if (choices && count >= choices) {
            count /= choices;
            read_ranges(entry + plain, position / count, digits);
            position %= count;
        }
        used +=
            (size_t)snprintf(name + used, CARD_NAME_SIZE - used, "%.*s%s", plain, entry, digits);
        if (!choices)
            return used < CARD_NAME_SIZE;
        entry += strcspn(entry, "]") + 1;
    }
    return false;
}

bool nodelist_name(const char *list, int position, char name[CARD_NAME_SIZE]) {
    for (;; list += *list == ',') {
        const char *entry = list;
        int64_t count = count_names(&list);
        if (!count)
            return false;
        if (position < count)
            return write_name(entry, count, position, name);
        position -= (int)count;
    }
}

int nodelist_number(const char *list, int position) {
    for (char *end; isdigit((unsigned char)*list); list = end + (*end == ',')) {
        long number = strtol(list, &end, 10), repeats = 1;
        if (strncmp(end, "(x", 2) == 0) {
            repeats = strtol(end + 2, &end, 10);
            if (*end++ != ')')
                return -1;
        }
        if (number > MOST_NAMES || repeats < 1 || (*end && *end != ','))
            return -1;
        if (position < repeats)
            return (int)number;
        position -= (int)repeats;
    }
    return -1;
}
