/* spelling.h - finds the valid name that is nearest to what a user wrote. */
#pragma once

#include <stdbool.h>

enum { SPELLING_SIZE = 64 };

/* Set word, and zero the rest. */
struct spelling {
    const char *word;
    char nearest[SPELLING_SIZE];
    int distance; /* letters to add, drop or change */
};

/* Tries names that spaces separate. True when one of them is the nearest so far. */
bool spelling_try(struct spelling *spelling, const char *names);

static inline bool spelling_is_right(const struct spelling *spelling) {
    return *spelling->nearest && !spelling->distance;
}
