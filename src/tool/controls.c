#include "tool/controls.h"

#include <stdio.h>
#include <string.h>

#include "comm/runtime.h"
#include "msg/flow.h"
#include "tool/catalog.h"

/* Until when a rank can change a setting. Most are for the launcher, which has read them. */
enum deadline { NEVER, UNTIL_START, ALWAYS };

static const enum deadline deadlines[SETTING_COUNT] = {
    [SETTING_UNEXPECTED_LIMIT] = ALWAYS,
    [SETTING_CONNECT_TIMEOUT] = ALWAYS,
    [SETTING_PROGRESS_THREAD] = UNTIL_START,
};

bool control_is_writable(enum setting setting) {
    return deadlines[setting] == ALWAYS ||
           (deadlines[setting] == UNTIL_START && !runtime_context());
}

enum tool_error control_read(enum setting setting, void *value) {
    enum setting_kind kind = setting_definitions[setting].kind;
    if (!value || (kind != SETTING_IS_TEXT && setting_number(setting) < 0))
        return TOOL_INVALID;
    if (kind == SETTING_IS_TEXT)
        snprintf(value, CONTROL_TEXT_SIZE, "%s", setting_text(setting));
    else if (kind == SETTING_IS_CHOICE)
        *(int *)value = (int)setting_number(setting);
    else
        *(unsigned long long *)value = (unsigned long long)setting_number(setting);
    return TOOL_SUCCESS;
}

/* Writes a value as a user would in the environment, or returns false if it is not valid. */
static bool spell(enum setting setting, const void *value, char text[CONTROL_TEXT_SIZE]) {
    switch (setting_definitions[setting].kind) {
    case SETTING_IS_TEXT:
        return snprintf(text, CONTROL_TEXT_SIZE, "%s", (const char *)value) < CONTROL_TEXT_SIZE;
    case SETTING_IS_CHOICE:
        return catalog_name_choice(setting, *(const int *)value, text, CONTROL_TEXT_SIZE);
    default:
        snprintf(text, CONTROL_TEXT_SIZE, "%llu", *(const unsigned long long *)value);
        return *(const unsigned long long *)value <= INT64_MAX;
    }
}

enum tool_error control_write(enum setting setting, const void *value) {
    char text[CONTROL_TEXT_SIZE];
    if (!control_is_writable(setting))
        return deadlines[setting] == NEVER ? TOOL_CVAR_SET_NEVER : TOOL_CVAR_SET_NOT_NOW;
    if (!value || !spell(setting, value, text))
        return TOOL_INVALID;
    setting_override(setting, text);
    if (setting == SETTING_UNEXPECTED_LIMIT)
        flow_start();
    return TOOL_SUCCESS;
}
