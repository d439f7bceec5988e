/* controls.h - the settings as control variables. The value of a choice is an int, of a number or
 * size an unsigned long long, and of a text at most CONTROL_TEXT_SIZE characters. */
#pragma once

#include "base/settings.h"
#include "tool/tool.h"

enum { CONTROL_TEXT_SIZE = 4096 };

/* Whether a value written now would be acted on. */
bool control_is_writable(enum setting setting);

enum tool_error control_read(enum setting setting, void *value);
enum tool_error control_write(enum setting setting, const void *value);
