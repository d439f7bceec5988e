/* settings.h - the user's settings, defined in settings.def. A value comes from the first of: an
 * override, the setting's variable, a preset (see job/config.h), the default. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

enum setting {
#define SETTING(name, kind, fallback, choices, help) SETTING_##name,
#include "base/settings.def"
#undef SETTING
    SETTING_COUNT
};

enum setting_kind {
    SETTING_IS_TEXT,
    SETTING_IS_CHOICE, /* one of the words in choices, which "|" separates */
    SETTING_IS_NUMBER, /* a whole number from 0 up; INT32_MAX stands for any larger one */
    SETTING_IS_SIZE,   /* bytes, with an optional K, M or G */
};

struct setting_definition {
    const char *variable;
    enum setting_kind kind;
    const char *fallback, *choices, *help;
};

extern const struct setting_definition setting_definitions[SETTING_COUNT];

/* Fails on the first setting whose value is not of its kind. The readers below rely on it. */
enum error settings_check(void);

/* The value as written; a variable that is set but empty stands for the default. */
const char *setting_text(enum setting setting);

/* A number, a size in bytes, or the position of a choice among its choices. */
int64_t setting_number(enum setting setting);

/* Whether a value of MUSTER_PROFILE is the name of a page. No other file is ever overwritten. */
bool setting_names_page(const char *text);

/* Gives a setting a valid value in place of its variable, which stays as it is. */
void setting_override(enum setting setting, const char *text);

/* Gives a setting a valid value for when its variable is unset. origin is a file or a variable. */
void setting_preset(enum setting setting, const char *text, const char *origin);

/* "environment", "default", or a preset's origin. */
const char *setting_origin(enum setting setting);

/* Takes net, NET or MUSTER_NET, and "-" for "_". An error gives the nearest name. */
enum error setting_find(const char *name, enum setting *setting);

/* Whether the setting could have this value. */
enum error setting_check_text(enum setting setting, const char *text);

static inline bool setting_shapes_one_job(enum setting setting) {
    return (unsigned)setting - SETTING_MAP_BY <= SETTING_TIMEOUT - SETTING_MAP_BY;
}
