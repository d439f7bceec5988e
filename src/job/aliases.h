/* aliases.h - the options, variables and MCA parameters of Open MPI, MPICH and Intel MPI, and the
 * settings that they stand for. aliases.def is the table. */
#pragma once

#include <stdbool.h>

#include "base/settings.h"

/* In place of a setting: it asks for what we do anyway; it tunes something that we do not have. */
enum { ALIAS_NEEDLESS = SETTING_COUNT, ALIAS_MEANINGLESS };

struct alias {
    const char *options; /* names, which spaces separate */
    int value_count;     /* of the options */
    const char *variables;
    int setting;
    const char *values;
};

extern const struct alias aliases[];
extern const int alias_count;

/* The row for a variable, or NULL when it is no other MPI's. length is that of its name. */
const struct alias *alias_of_variable(const char *name, int length);

/* The setting's value for what the user gave under a name, for the caller to free. An option
 * without a value gives "on". NULL when that has no counterpart here; empty when it changes
 * nothing. */
char *alias_translate(const struct alias *alias, const char *name, const char *given);
