/* type_attribute.h - the datatype calls that involve attributes, in their C forms. */
#pragma once

#include "comm/attribute.h"
#include "type/datatype.h"

static inline struct attribute_owner type_as_owner(struct datatype *type) {
    return (struct attribute_owner){OWNER_DATATYPE, &type->object, &type->attributes};
}

enum error type_set_attr(struct datatype *type, struct keyval *keyval, void *value);
/* value points to a void *. */
enum error type_get_attr(struct datatype *type, struct keyval *keyval, void *value, bool *found);
enum error type_delete_attr(struct datatype *type, struct keyval *keyval);

/* MPI_Type_dup and MPI_Type_free, with their callbacks. A predefined type cannot be freed. */
enum error type_dup(struct datatype *type, struct datatype **copy);
enum error type_free(struct datatype *type);
