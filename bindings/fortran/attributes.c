/* attributes.c - keyvals whose callbacks are Fortran's, and attributes as integers. */
#include "fortran/special.h"

/* Values and the extra state are default integers in the calls of MPI-1, and else addresses. */
union value {
    int integer;
    MPI_Aint address;
};

typedef void copy_procedure(int *owner, int *keyval, union value *state, union value *value,
                            union value *copy, int *keep, int *code);
typedef void delete_procedure(int *owner, int *keyval, union value *value, union value *state,
                              int *code);

static union value as_value(void *bits, size_t size) {
    return size == sizeof(int) ? (union value){.integer = (int)(intptr_t)bits}
                               : (union value){.address = (MPI_Aint)bits};
}

static int call_copy(adapted_function *function, int owner, int keyval, void *state, void *value,
                     void **copy, int *keep, size_t size) {
    union value extra = as_value(state, size), old = as_value(value, size), made = {.address = 0};
    int code = MPI_SUCCESS;
    ((copy_procedure *)function)(&owner, &keyval, &extra, &old, &made, keep, &code);
    *copy = (void *)(size == sizeof(int) ? made.integer : made.address);
    return code;
}

static int call_delete(adapted_function *function, int owner, int keyval, void *value, void *state,
                       size_t size) {
    union value extra = as_value(state, size), old = as_value(value, size);
    int code = MPI_SUCCESS;
    ((delete_procedure *)function)(&owner, &keyval, &old, &extra, &code);
    return code;
}

#define KEYVAL_CREATION(name, c_name, kind, integer)                                               \
    static int name##_copy(adapted_function *function, const void *owner, int keyval, void *state, \
                           void *value, void **copy, int *keep) {                                  \
        return call_copy(function, give_##kind(*(const MPI_##kind *)owner), keyval, state, value,  \
                         copy, keep, sizeof(integer));                                             \
    }                                                                                              \
    static int name##_delete(adapted_function *function, const void *owner, int keyval,            \
                             void *value, void *state) {                                           \
        return call_delete(function, give_##kind(*(const MPI_##kind *)owner), keyval, value,       \
                           state, sizeof(integer));                                                \
    }                                                                                              \
    int name(adapted_function *copy, adapted_function *discard, int *keyval,                       \
             const integer *state) {                                                               \
        static const struct keyval_adapter adapter = {sizeof(integer), name##_copy,                \
                                                      name##_delete};                              \
        int code = P##c_name((void *)copy, (void *)discard, keyval, (void *)(intptr_t)*state);     \
        return code ? code : PMPIX_Keyval_adapt(*keyval, &adapter);                                \
    }
KEYVAL_CREATION(fortran_keyval_create, MPI_Keyval_create, Comm, int)
KEYVAL_CREATION(fortran_comm_create_keyval, MPI_Comm_create_keyval, Comm, MPI_Aint)
KEYVAL_CREATION(fortran_type_create_keyval, MPI_Type_create_keyval, Datatype, MPI_Aint)
KEYVAL_CREATION(fortran_win_create_keyval, MPI_Win_create_keyval, Win, MPI_Aint)

#define ACCESSORS(set, get, prefix, handle, integer)                                               \
    int set(handle owner, int keyval, const integer *value) {                                      \
        return prefix##_set_integer_attr(owner, keyval, (void *)(intptr_t)*value, sizeof *value);  \
    }                                                                                              \
    int get(handle owner, int keyval, integer *value, int *found) {                                \
        void *bits = NULL;                                                                         \
        int code = prefix##_get_integer_attr(owner, take_keyval(keyval), &bits, found);            \
        if (code == MPI_SUCCESS && *found)                                                         \
            *value = (integer)(intptr_t)bits;                                                      \
        return code;                                                                               \
    }
ACCESSORS(fortran_attr_put, fortran_attr_get, PMPIX_Comm, MPI_Comm, int)
ACCESSORS(fortran_comm_set_attr, fortran_comm_get_attr, PMPIX_Comm, MPI_Comm, MPI_Aint)
ACCESSORS(fortran_type_set_attr, fortran_type_get_attr, PMPIX_Type, MPI_Datatype, MPI_Aint)
ACCESSORS(fortran_win_set_attr, fortran_win_get_attr, PMPIX_Win, MPI_Win, MPI_Aint)
