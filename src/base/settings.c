#include "base/settings.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/spelling.h"

const struct setting_definition setting_definitions[SETTING_COUNT] = {
#define SETTING(name, kind, fallback, choices, help)                                               \
    {"MUSTER_" #name, SETTING_IS_##kind, fallback, choices, help},
#include "base/settings.def"
#undef SETTING
};

enum { UNREADABLE = -1 };

static char *overrides[SETTING_COUNT], *presets[SETTING_COUNT], *origins[SETTING_COUNT];

static int64_t read_choice(const char *text, const char *choices) {
    for (int64_t position = 0; *choices; position++) {
        size_t length = strcspn(choices, "|");
        if (strlen(text) == length && strncasecmp(text, choices, length) == 0)
            return position;
        choices += length + (choices[length] == '|');
    }
    return UNREADABLE;
}

static int64_t read_number(const char *text, const char *units) {
    char *end;
    errno = 0;
    int64_t number = strtoll(text, &end, 10);
    if (errno || end == text || number < 0)
        return UNREADABLE;
    if (!*end)
        return number;
    const char *unit = strchr(units, toupper((unsigned char)*end));
    if (!unit || end[1] ||
        __builtin_mul_overflow(number, INT64_C(1024) << 10 * (unit - units), &number))
        return UNREADABLE;
    return number;
}

void setting_override(enum setting setting, const char *text) {
    free(overrides[setting]);
    overrides[setting] = memory_copy_text(text);
}

void setting_preset(enum setting setting, const char *text, const char *origin) {
    free(presets[setting]);
    free(origins[setting]);
    presets[setting] = memory_copy_text(text);
    origins[setting] = memory_copy_text(origin);
}

const char *setting_origin(enum setting setting) {
    if (getenv(setting_definitions[setting].variable))
        return "environment";
    return origins[setting] ? origins[setting] : "default";
}

const char *setting_text(enum setting setting) {
    const char *text =
        overrides[setting] ? overrides[setting] : getenv(setting_definitions[setting].variable);
    if (!text)
        text = presets[setting];
    return text && *text ? text : setting_definitions[setting].fallback;
}

static int64_t read_value(const struct setting_definition *definition, const char *text) {
    if (definition->kind == SETTING_IS_CHOICE)
        return read_choice(text, definition->choices);
    if (definition->kind == SETTING_IS_SIZE)
        return read_number(text, "KMG");
    return min64(read_number(text, ""), INT32_MAX);
}

int64_t setting_number(enum setting setting) {
    return read_value(&setting_definitions[setting], setting_text(setting));
}

enum error setting_check_text(enum setting setting, const char *text) {
    const struct setting_definition *definition = &setting_definitions[setting];
    if (definition->kind == SETTING_IS_TEXT || !*text || read_value(definition, text) != UNREADABLE)
        return ERROR_NONE;
    const char *wanted = definition->kind == SETTING_IS_CHOICE ? definition->choices
                         : definition->kind == SETTING_IS_SIZE ? "a size such as 4096 or 64M"
                                                               : "a whole number from 0 up";
    return error_set(ERROR_ARG, NULL, "%s is \"%s\", but it takes %s", definition->variable, text,
                     wanted);
}

bool setting_names_page(const char *text) {
    const char *suffix = strrchr(text, '.');
    return suffix && (strcasecmp(suffix, ".html") == 0 || strcasecmp(suffix, ".htm") == 0);
}

static enum error check_entry(const char *entry) {
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        size_t length = strlen(setting_definitions[setting].variable);
        if (strncmp(entry, setting_definitions[setting].variable, length) == 0 &&
            entry[length] == '=')
            return setting_check_text(setting, setting_text(setting));
    }
    return ERROR_NONE;
}

enum error settings_check(void) {
    const char *profile = setting_text(SETTING_PROFILE);
    if (read_choice(profile, "off|on") == UNREADABLE && !setting_names_page(profile))
        return error_set(ERROR_ARG, "give a name that ends in .html, or on for the summary alone",
                         "the profile cannot be written to \"%s\"", profile);
    /* Overrides and presets are valid, and few variables are ours. */
    for (char **entry = environ; entry && *entry; entry++)
        if (**entry == 'M' && strncmp(*entry, "MUSTER_", strlen("MUSTER_")) == 0 &&
            check_entry(*entry))
            return error_set(ERROR_ARG, "correct the variable, or unset it", "%s", error_cause());
    return ERROR_NONE;
}

enum error setting_find(const char *name, enum setting *setting) {
    char variable[SPELLING_SIZE];
    snprintf(variable, sizeof variable, "%s%s", strncasecmp(name, "MUSTER_", 7) ? "MUSTER_" : "",
             name);
    for (char *letter = variable; *letter; letter++)
        *letter = (char)(*letter == '-' ? '_' : toupper((unsigned char)*letter));
    for (*setting = 0; *setting < SETTING_COUNT; ++*setting)
        if (strcmp(variable, setting_definitions[*setting].variable) == 0)
            return ERROR_NONE;
    struct spelling spelling = {.word = variable};
    for (enum setting each = 0; each < SETTING_COUNT; each++)
        spelling_try(&spelling, setting_definitions[each].variable);
    return error_set(ERROR_ARG, "`muster info` lists the settings",
                     "there is no setting %s; the nearest is %s", variable, spelling.nearest);
}
