/* words.h - a growing list of strings, in the form that exec takes. It owns none of them. */
#pragma once

#include <stdbool.h>

/* All zeros is an empty list. */
struct words {
    char **items; /* ends with NULL, once anything was added */
    int count, capacity;
};

void words_add(struct words *words, const char *word);

/* Adds each of a NULL-ended array, which may itself be NULL. */
void words_add_all(struct words *words, char *const *array);

/* Whether a NULL-ended array holds the word, in either case. */
bool word_is_one_of(const char *word, const char *const *array);

/* Reads a whole number from 0 to INT_MAX, written in digits alone. */
bool word_to_number(const char *word, int *number);
