#include "base/settings.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

const struct setting_definition setting_definitions[SETTING_COUNT] = {
#define SETTING(name, kind, fallback, choices, help)                                               \
    {"MUSTER_" #name, SETTING_IS_##kind, fallback, choices, help},
#include "base/settings.def"
#undef SETTING
};

enum { UNREADABLE = -1 };

static char *overrides[SETTING_COUNT];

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

const char *setting_text(enum setting setting) {
    const char *text =
        overrides[setting] ? overrides[setting] : getenv(setting_definitions[setting].variable);
    return text && *text ? text : setting_definitions[setting].fallback;
}

int64_t setting_number(enum setting setting) {
    const struct setting_definition *definition = &setting_definitions[setting];
    if (definition->kind == SETTING_IS_CHOICE)
        return read_choice(setting_text(setting), definition->choices);
    return read_number(setting_text(setting), definition->kind == SETTING_IS_SIZE ? "KMG" : "");
}

enum error settings_check(void) {
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        const struct setting_definition *definition = &setting_definitions[setting];
        if (definition->kind == SETTING_IS_TEXT || setting_number(setting) != UNREADABLE)
            continue;
        const char *wanted = definition->kind == SETTING_IS_CHOICE ? definition->choices
                             : definition->kind == SETTING_IS_SIZE ? "a size such as 4096 or 64M"
                                                                   : "a whole number from 0 up";
        return error_set(ERROR_ARG, "correct the variable, or unset it",
                         "%s is \"%s\", but it takes %s", definition->variable,
                         setting_text(setting), wanted);
    }
    return ERROR_NONE;
}
