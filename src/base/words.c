#include "base/words.h"

#include <ctype.h>
#include <limits.h>
#include <strings.h>

#include "base/memory.h"

void words_add(struct words *words, const char *word) {
    if (words->count + 2 > words->capacity) {
        words->capacity = 2 * words->capacity + 16;
        words->items = memory_resize(words->items, (size_t)words->capacity, sizeof *words->items);
    }
    words->items[words->count++] = (char *)word;
    words->items[words->count] = NULL;
}

void words_add_all(struct words *words, char *const *array) {
    for (; array && *array; array++)
        words_add(words, *array);
}

bool word_is_one_of(const char *word, const char *const *array) {
    while (*array && strcasecmp(word, *array) != 0)
        array++;
    return *array != NULL;
}

bool word_to_number(const char *word, int *number) {
    char *end;
    long long value = strtoll(word, &end, 10);
    if (!isdigit((unsigned char)*word) || *end || value > INT_MAX)
        return false;
    *number = (int)value;
    return true;
}
