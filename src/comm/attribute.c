/* A callback runs without the library lock and may change the very list that is being worked on, so
 * no link of a list is remembered across one. */
#include "comm/attribute.h"

#include <utlist.h>

#include "base/lock.h"
#include "base/memory.h"

/* One attribute, and the rest of its list. It is also on the list of its keyval. */
struct attributes {
    struct attributes *older, *newer, *older_use, *newer_use;
    struct attributes **list; /* its owner's */
    struct keyval *keyval;    /* held */
    enum attribute_flavor flavor;
    bool leaving; /* its delete callback is running; whoever called that will remove it */
    union {
        void *pointer;
        int integer;
        intptr_t address;
    };
};

struct pool keyval_pool = {.object_size = sizeof(struct keyval)};

/* What every communicator has. One with no keyval has no value. */
static struct attributes predefined[KEYVAL_WIN_BASE];

void keyval_start(void) {
    for (int number = 0; number < KEYVAL_PREDEFINED_COUNT; number++) {
        struct keyval *keyval = pool_take_zeroed(&keyval_pool);
        keyval->kind = number < KEYVAL_WIN_BASE ? OWNER_COMM : OWNER_WINDOW;
    }
}

void attribute_predefine(enum predefined_keyval keyval, int value) {
    predefined[keyval] = (struct attributes){
        .keyval = pool_find(&keyval_pool, keyval), .flavor = ATTRIBUTE_INTEGER, .integer = value};
}

enum error keyval_create(enum owner_kind kind, user_function copy, user_function delete,
                         struct keyval **keyval, void *extra_state,
                         const struct attribute_trampolines *trampolines) {
    struct keyval *made = pool_take(&keyval_pool);
    *made = (struct keyval){.object = made->object,
                            .copy = copy,
                            .delete = delete,
                            .extra_state = extra_state,
                            .trampolines = trampolines,
                            .kind = kind};
    *keyval = made;
    return ERROR_NONE;
}

static void keyval_release(struct keyval *keyval) {
    if (object_drop(&keyval->object))
        pool_give(&keyval_pool, &keyval->object);
}

static enum error check_kind(enum owner_kind kind, const struct keyval *keyval) {
    if (keyval->kind != kind)
        return error_set(ERROR_KEYVAL, "create the keyval with the call for this kind of object",
                         "the keyval is for a %s, not for a %s", owner_kind_name(keyval->kind),
                         owner_kind_name(kind));
    return ERROR_NONE;
}

static enum error check_changeable(enum owner_kind kind, const struct keyval *keyval) {
    if (keyval->object.number < KEYVAL_PREDEFINED_COUNT)
        return error_set(ERROR_KEYVAL, "create a keyval of your own",
                         "a predefined keyval and its attribute can only be read");
    return check_kind(kind, keyval);
}

enum error keyval_free(enum owner_kind kind, struct keyval *keyval) {
    enum error error = check_changeable(kind, keyval);
    /* Libraries free a keyval in its delete callback, which runs once for each object. */
    if (!error && !keyval->freed) {
        keyval->freed = true;
        keyval_release(keyval);
    }
    return error;
}

static void *read_value(struct attributes *attribute, enum attribute_flavor reader) {
    if (attribute->flavor == ATTRIBUTE_POINTER)
        return attribute->pointer;
    if (attribute->flavor == ATTRIBUTE_INTEGER)
        return reader == ATTRIBUTE_POINTER ? &attribute->integer
                                           : (void *)(intptr_t)attribute->integer;
    return reader == ATTRIBUTE_POINTER ? &attribute->address : (void *)attribute->address;
}

static void push(struct attribute_owner owner, struct keyval *keyval, enum attribute_flavor flavor,
                 void *value) {
    struct attributes *attribute = memory_allocate(sizeof *attribute);
    *attribute = (struct attributes){
        .list = owner.list, .keyval = keyval, .flavor = flavor, .pointer = value};
    if (flavor == ATTRIBUTE_INTEGER)
        attribute->integer = (int)(intptr_t)value;
    object_hold(&keyval->object);
    DL_PREPEND2(*owner.list, attribute, newer, older);
    DL_PREPEND2(keyval->uses, attribute, newer_use, older_use);
}

void attribute_preset(struct attribute_owner owner, enum predefined_keyval keyval,
                      enum attribute_flavor flavor, intptr_t value) {
    push(owner, pool_find(&keyval_pool, keyval), flavor, (void *)value);
}

/* Walks both lists in step. An owner has few attributes or a keyval few owners, and that one
 * decides the cost. */
static struct attributes *find(struct attribute_owner owner, const struct keyval *keyval) {
    struct attributes *own = *owner.list, *use = keyval->uses;
    for (; own && use; own = own->older, use = use->older_use) {
        if (own->keyval == keyval)
            return own;
        if (use->list == owner.list)
            return use;
    }
    return NULL;
}

static void discard(struct attribute_owner owner, struct attributes *attribute) {
    DL_DELETE2(*owner.list, attribute, newer, older);
    DL_DELETE2(attribute->keyval->uses, attribute, newer_use, older_use);
    keyval_release(attribute->keyval);
    free(attribute);
}

static enum error callback_failed(enum error error, const char *which, enum owner_kind kind) {
    return error_set(error, "make the callback return MPI_SUCCESS",
                     "the %s callback of one of the %s's attributes returned an error", which,
                     owner_kind_name(kind));
}

/* The attribute can be read while its callback runs, and stays if that fails. */
static enum error delete_one(struct attribute_owner owner, struct attributes *attribute) {
    const struct keyval *keyval = attribute->keyval;
    if (keyval->delete) {
        void *value = read_value(attribute, keyval->trampolines->flavor);
        attribute->leaving = true;
        lock_leave();
        enum error error = keyval->trampolines->delete (keyval, owner.object, value);
        lock_enter();
        attribute->leaving = false;
        if (error)
            return callback_failed(error, "delete", owner.kind);
    }
    discard(owner, attribute);
    return ERROR_NONE;
}

enum error attribute_delete(struct attribute_owner owner, struct keyval *keyval) {
    enum error error = check_changeable(owner.kind, keyval);
    struct attributes *attribute = find(owner, keyval);
    return !error && attribute && !attribute->leaving ? delete_one(owner, attribute) : error;
}

enum error attribute_set(struct attribute_owner owner, struct keyval *keyval,
                         enum attribute_flavor flavor, void *value) {
    enum error error = check_changeable(owner.kind, keyval);
    object_hold(&keyval->object); /* the callback may free it */
    for (struct attributes *old; !error && (old = find(owner, keyval)) && !old->leaving;)
        error = delete_one(owner, old);
    if (!error)
        push(owner, keyval, flavor, value);
    keyval_release(keyval);
    return error;
}

enum error attribute_get(struct attribute_owner owner, struct keyval *keyval,
                         enum attribute_flavor flavor, void **value, bool *found) {
    enum error error = check_kind(owner.kind, keyval);
    if (error)
        return error;
    uint32_t number = keyval->object.number;
    struct attributes *attribute =
        number < COUNT_OF(predefined) ? &predefined[number] : find(owner, keyval);
    *found = attribute && attribute->keyval;
    if (*found)
        *value = read_value(attribute, flavor);
    return ERROR_NONE;
}

enum error attribute_delete_all(struct attribute_owner owner) {
    enum error error = ERROR_NONE;
    while (*owner.list && !error) {
        if ((*owner.list)->leaving)
            return error_set(ERROR_OTHER, "do not free an object in its own delete callbacks",
                             "a delete callback of the %s is still running",
                             owner_kind_name(owner.kind));
        error = delete_one(owner, *owner.list);
    }
    return error;
}

void attribute_discard_all(struct attribute_owner owner) {
    while (*owner.list)
        discard(owner, *owner.list);
}

static enum error copy_one(struct attribute_owner from, struct attribute_owner to,
                           struct keyval *keyval) {
    struct attributes *attribute = find(from, keyval);
    if (!attribute || !keyval->copy)
        return ERROR_NONE;
    if (keyval->copy == ATTRIBUTE_DUP) {
        push(to, keyval, attribute->flavor, read_value(attribute, ATTRIBUTE_ADDRESS));
        return ERROR_NONE;
    }
    enum attribute_flavor flavor = keyval->trampolines->flavor;
    void *value = read_value(attribute, flavor);
    void *copy = NULL;
    bool keep = false;
    lock_leave();
    enum error error = keyval->trampolines->copy(keyval, from.object, value, &copy, &keep);
    lock_enter();
    if (!error && keep)
        push(to, keyval, flavor, copy);
    return error;
}

/* Holds the keyvals of an owner's attributes, and lists them newest first. */
static struct keyval **hold_keyvals(struct attribute_owner owner, size_t *count) {
    *count = 0;
    for (const struct attributes *each = *owner.list; each; each = each->older)
        ++*count;
    struct keyval **keyvals = memory_resize(NULL, *count, sizeof(struct keyval *));
    struct keyval **next = keyvals;
    for (const struct attributes *each = *owner.list; each; each = each->older) {
        object_hold(&each->keyval->object);
        *next++ = each->keyval;
    }
    return keyvals;
}

enum error attribute_copy_all(struct attribute_owner from, struct attribute_owner to) {
    if (!*from.list)
        return ERROR_NONE;
    size_t count = 0;
    struct keyval **keyvals = hold_keyvals(from, &count);
    enum error error = ERROR_NONE;
    while (count-- > 0) {
        if (!error)
            error = copy_one(from, to, keyvals[count]);
        keyval_release(keyvals[count]);
    }
    free((void *)keyvals);
    if (!error)
        return ERROR_NONE;
    /* The copies that were made may own memory, which only their callbacks can release. */
    while (attribute_delete_all(to))
        discard(to, *to.list);
    return callback_failed(error, "copy", from.kind);
}
