#include "comm/type_attribute.h"

#include "type/construct.h"

enum error type_set_attr(struct datatype *type, struct keyval *keyval, void *value) {
    return attribute_set(type_as_owner(type), keyval, ATTRIBUTE_POINTER, value);
}

enum error type_get_attr(struct datatype *type, struct keyval *keyval, void *value, bool *found) {
    return attribute_get(type_as_owner(type), keyval, ATTRIBUTE_POINTER, (void **)value, found);
}

enum error type_delete_attr(struct datatype *type, struct keyval *keyval) {
    return attribute_delete(type_as_owner(type), keyval);
}

enum error type_dup(struct datatype *type, struct datatype **copy) {
    enum error error = datatype_dup(type, copy);
    if (error)
        return error;
    error = attribute_copy_all(type_as_owner(type), type_as_owner(*copy));
    if (error) {
        datatype_release(*copy);
        *copy = NULL;
    }
    return error;
}

enum error type_free(struct datatype *type) {
    if (type->predefined)
        return error_set(ERROR_TYPE, "free only the datatypes that the program has built",
                         "a predefined datatype cannot be freed");
    enum error error = attribute_delete_all(type_as_owner(type));
    if (!error)
        datatype_release(type);
    return error;
}
