/* attributes.h - keyvals, and how their callbacks are called. */
#pragma once

#include "api/adapter.h"
#include "api/handles.h"

enum error create_keyval(enum owner_kind kind, user_function copy, user_function delete,
                         struct keyval **keyval, void *extra_state);

enum error adapt_keyval(struct keyval *keyval, const struct keyval_adapter *adapter);

static inline enum attribute_flavor integer_flavor(int size) {
    return !size ? ATTRIBUTE_POINTER : size == sizeof(int) ? ATTRIBUTE_INTEGER : ATTRIBUTE_ADDRESS;
}
