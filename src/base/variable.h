/* variable.h - reads the environment variables that launchers and schedulers set. */
#pragma once

#include <limits.h>
#include <stdlib.h>

/* The value, or the fallback when it is unset or empty. */
static inline const char *variable_text(const char *name, const char *fallback) {
    const char *text = getenv(name);
    return text && *text ? text : fallback;
}

/* The fallback also stands for a value that is no whole number from 0 up. */
static inline int variable_number(const char *name, int fallback) {
    const char *text = variable_text(name, "none");
    char *end;
    long number = strtol(text, &end, 10);
    return *end || number < 0 || number > INT_MAX ? fallback : (int)number;
}
