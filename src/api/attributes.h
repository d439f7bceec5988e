/* attributes.h - keyvals whose callbacks are C functions. */
#pragma once

#include "api/handles.h"

enum error create_keyval(enum owner_kind kind, user_function copy, user_function delete,
                         struct keyval **keyval, void *extra_state);
