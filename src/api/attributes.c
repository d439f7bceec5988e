#include "api/attributes.h"

#include "api/error_codes.h"

/* The handles of all three kinds of owner have one representation, so the callbacks of datatypes
 * and windows are called as those of communicators. */
static MPI_Comm owner_handle(const struct keyval *keyval, const struct object *owner) {
    static const enum handle_kind kinds[] = {[OWNER_COMM] = HANDLE_COMM,
                                             [OWNER_DATATYPE] = HANDLE_DATATYPE,
                                             [OWNER_WINDOW] = HANDLE_WINDOW};
    return HANDLE_AS(MPI_Comm, handle_of(kinds[keyval->kind], owner));
}

static enum error call_copy(const struct keyval *keyval, struct object *owner, void *value,
                            void **copy, bool *keep) {
    MPI_Comm_copy_attr_function *callback = (MPI_Comm_copy_attr_function *)keyval->copy;
    int flag = 0;
    int code = callback(owner_handle(keyval, owner), (int)handle_of(HANDLE_KEYVAL, keyval),
                        keyval->extra_state, value, copy, &flag);
    *keep = flag;
    return error_from_callback(code, "copy");
}

static enum error call_delete(const struct keyval *keyval, struct object *owner, void *value) {
    MPI_Comm_delete_attr_function *callback = (MPI_Comm_delete_attr_function *)keyval->delete;
    int code = callback(owner_handle(keyval, owner), (int)handle_of(HANDLE_KEYVAL, keyval), value,
                        keyval->extra_state);
    return error_from_callback(code, "delete");
}

enum error create_keyval(enum owner_kind kind, user_function copy, user_function delete,
                         struct keyval **keyval, void *extra_state) {
    static const struct attribute_trampolines trampolines = {ATTRIBUTE_POINTER, call_copy,
                                                             call_delete};
    if (copy == (user_function)MPI_COMM_DUP_FN)
        copy = ATTRIBUTE_DUP;
    return keyval_create(kind, copy, delete, keyval, extra_state, &trampolines);
}

static enum error call_adapted_copy(const struct keyval *keyval, struct object *owner, void *value,
                                    void **copy, bool *keep) {
    MPI_Comm handle = owner_handle(keyval, owner);
    int flag = 0;
    int code = keyval->adapter->copy(keyval->copy, &handle, (int)handle_of(HANDLE_KEYVAL, keyval),
                                     keyval->extra_state, value, copy, &flag);
    *keep = flag;
    return error_from_callback(code, "copy");
}

static enum error call_adapted_delete(const struct keyval *keyval, struct object *owner,
                                      void *value) {
    MPI_Comm handle = owner_handle(keyval, owner);
    int code = keyval->adapter->discard(
        keyval->delete, &handle, (int)handle_of(HANDLE_KEYVAL, keyval), value, keyval->extra_state);
    return error_from_callback(code, "delete");
}

enum error adapt_keyval(struct keyval *keyval, const struct keyval_adapter *adapter) {
    static const struct attribute_trampolines by_flavor[] = {
        {ATTRIBUTE_POINTER, call_adapted_copy, call_adapted_delete},
        {ATTRIBUTE_INTEGER, call_adapted_copy, call_adapted_delete},
        {ATTRIBUTE_ADDRESS, call_adapted_copy, call_adapted_delete}};
    keyval->trampolines = &by_flavor[integer_flavor(adapter->integer_size)];
    keyval->adapter = adapter;
    return ERROR_NONE;
}
