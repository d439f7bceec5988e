/* attribute.h - keyvals, and the values that users cache under them on communicators, datatypes
 * and windows. The MPI-1 calls are those for communicators. Callbacks may fail and may call MPI. */
#pragma once

#include "base/error.h"
#include "base/pool.h"
#include "comm/callback.h"

/* The numbers of the predefined keyvals. Users can read these attributes but not change them. */
enum predefined_keyval {
    KEYVAL_TAG_UB,
    KEYVAL_IO,
    KEYVAL_HOST,
    KEYVAL_WTIME_IS_GLOBAL,
    KEYVAL_APPNUM,
    KEYVAL_LASTUSEDCODE,
    KEYVAL_UNIVERSE_SIZE,
    KEYVAL_WIN_BASE,
    KEYVAL_WIN_DISP_UNIT,
    KEYVAL_WIN_SIZE,
    KEYVAL_WIN_CREATE_FLAVOR,
    KEYVAL_WIN_MODEL,
    KEYVAL_PREDEFINED_COUNT
};

/* How a value is set or read: as C's void *, as an INTEGER (Fortran's MPI-1 calls), or as an
 * address-sized integer (its later calls). C reads an integer as a pointer to it. */
enum attribute_flavor { ATTRIBUTE_POINTER, ATTRIBUTE_INTEGER, ATTRIBUTE_ADDRESS };

struct keyval;

/* How the api layer calls the callbacks of one language. Both run WITHOUT the library lock, and
 * return the class of the callback's error code; the core records a cause. owner is an object of
 * keyval->kind. Values have the given flavor: an integer is cast to void *. */
struct attribute_trampolines {
    enum attribute_flavor flavor;
    enum error (*copy)(const struct keyval *keyval, struct object *owner, void *value, void **copy,
                       bool *keep);
    enum error (*delete)(const struct keyval *keyval, struct object *owner, void *value);
};

/* A copy callback that keeps the value as it is. NULL copies nothing, or deletes nothing. */
#define ATTRIBUTE_DUP ((user_function)1)

/* An object's attributes: a list, newest first. NULL is the empty one. */
struct attributes;

struct keyval {
    struct object object;
    user_function copy, delete;
    void *extra_state;
    const struct attribute_trampolines *trampolines;
    const struct keyval_adapter *adapter; /* for the trampolines */
    struct attributes *uses;              /* on any owner, newest first */
    enum owner_kind kind;
    bool freed; /* by the user; it lives on while attributes use it */
};

extern struct pool keyval_pool;

/* Makes the predefined keyvals. comm_start calls it. */
void keyval_start(void);

enum error keyval_create(enum owner_kind kind, user_function copy, user_function delete,
                         struct keyval **keyval, void *extra_state,
                         const struct attribute_trampolines *trampolines);
enum error keyval_free(enum owner_kind kind, struct keyval *keyval);

/* Sets the value that a predefined attribute has on every communicator. The api layer sets those
 * that depend on the ABI, at any time: IO (MPI_ANY_SOURCE), HOST (MPI_PROC_NULL), LASTUSEDCODE. */
void attribute_predefine(enum predefined_keyval keyval, int value);

struct attribute_owner {
    enum owner_kind kind;
    struct object *object;
    struct attributes **list;
};

enum error attribute_set(struct attribute_owner owner, struct keyval *keyval,
                         enum attribute_flavor flavor, void *value);
/* Gives one object a predefined attribute, which the user can only read. */
void attribute_preset(struct attribute_owner owner, enum predefined_keyval keyval,
                      enum attribute_flavor flavor, intptr_t value);
/* Leaves *value alone when there is none. */
enum error attribute_get(struct attribute_owner owner, struct keyval *keyval,
                         enum attribute_flavor flavor, void **value, bool *found);
enum error attribute_delete(struct attribute_owner owner, struct keyval *keyval);

/* Runs the copy callbacks, oldest first. After a failure `to` has no attributes. */
enum error attribute_copy_all(struct attribute_owner from, struct attribute_owner to);

/* Runs the delete callbacks, newest first. A failure leaves that attribute and the older ones. */
enum error attribute_delete_all(struct attribute_owner owner);

/* Drops the attributes with no callback. */
void attribute_discard_all(struct attribute_owner owner);
