#include "cxx/callbacks.h"

/* ---- Operations ---- */

static void call_op(adapted_function *function, void *in, void *inout, int count,
                    MPI_Datatype datatype) {
    reinterpret_cast<MPI::User_function *>(function)(in, inout, count, MPI::Datatype(datatype));
}

int adapt_op(MPI_Op op, MPI_User_function *function) {
    static const op_adapter adapter = {call_op};
    return PMPIX_Op_adapt(op, &adapter, function);
}

void MPI::Op::Init(User_function *function, bool commute) {
    auto *as_c = reinterpret_cast<MPI_User_function *>(function);
    if (MPI_Op_create(as_c, commute, &handle) == MPI_SUCCESS)
        adapt_op(handle, as_c);
}

/* ---- Error handlers ---- */

template <class Class>
static void call_handler(adapted_function *function, const void *owner, int *code) {
    with_object<Class>(owner, [&](Class &object) {
        reinterpret_cast<void (*)(Class &, int *, ...)>(function)(object, code);
    });
}

#define HANDLER_CREATION(name)                                                                     \
    MPI::Errhandler MPI::name::Create_errhandler(void (*function)(name &, int *, ...)) {           \
        static const errhandler_adapter adapter = {call_handler<name>};                            \
        auto *as_c = reinterpret_cast<MPI_##name##_errhandler_function *>(function);               \
        MPI_Errhandler handler = MPI_ERRHANDLER_NULL;                                              \
        if (MPI_##name##_create_errhandler(as_c, &handler) == MPI_SUCCESS)                         \
            PMPIX_Errhandler_adapt(handler, &adapter);                                             \
        return handler;                                                                            \
    }
HANDLER_CREATION(Comm)
HANDLER_CREATION(File)
HANDLER_CREATION(Win)

/* The exception passes through the C library, which holds no lock while a handler runs. */
static MPI_Errhandler create_throwing_handler() {
    static const errhandler_adapter adapter = {
        [](adapted_function *, const void *, int *code) { throw_exception(*code); }};
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    PMPIX_Errhandler_create(&adapter, &handler);
    return handler;
}

namespace MPI {
EXPORTED Errhandler ERRORS_THROW_EXCEPTIONS(create_throwing_handler());
EXPORTED void *BOTTOM = MPI_BOTTOM;
EXPORTED void *IN_PLACE = MPI_IN_PLACE;
EXPORTED void *ARGV_NULL = MPI_ARGV_NULL;
EXPORTED void *ARGVS_NULL = MPI_ARGVS_NULL;
} // namespace MPI

/* ---- Attributes ---- */

template <class Class, bool in_cxx>
static int call_copy(adapted_function *function, const void *owner, int keyval, void *state,
                     void *value, void **copy, int *keep) {
    return with_object<Class>(owner, [&](Class &object) {
        if (!in_cxx)
            return reinterpret_cast<int (*)(decltype(object.handle), int, void *, void *, void *,
                                            int *)>(function)(object.handle, keyval, state, value,
                                                              copy, keep);
        bool flag = false;
        int code = reinterpret_cast<typename Class::Copy *>(function)(object, keyval, state, value,
                                                                      copy, flag);
        *keep = flag;
        return code;
    });
}

template <class Class, bool in_cxx>
static int call_delete(adapted_function *function, const void *owner, int keyval, void *value,
                       void *state) {
    return with_object<Class>(owner, [&](Class &object) {
        if (!in_cxx)
            return reinterpret_cast<int (*)(decltype(object.handle), int, void *, void *)>(
                function)(object.handle, keyval, value, state);
        return reinterpret_cast<typename Class::Delete *>(function)(object, keyval, value, state);
    });
}

template <class Class, bool copy_in_cxx, bool delete_in_cxx>
static const keyval_adapter adapter_for = {0, call_copy<Class, copy_in_cxx>,
                                           call_delete<Class, delete_in_cxx>};

template <class Class>
int create_keyval(keyval_function copy, keyval_function discard, void *state, int *keyval) {
    static const keyval_adapter *const adapters[2][2] = {
        {&adapter_for<Class, false, false>, &adapter_for<Class, false, true>},
        {&adapter_for<Class, true, false>, &adapter_for<Class, true, true>}};
    using Create = int(adapted_function *, adapted_function *, int *, void *);
    Create *create = std::is_same_v<Class, MPI::Comm>  ? (Create *)MPI_Comm_create_keyval
                     : std::is_same_v<Class, MPI::Win> ? (Create *)MPI_Win_create_keyval
                                                       : (Create *)MPI_Type_create_keyval;
    int code = create(copy.in_cxx ? copy.in_cxx : copy.in_c,
                      discard.in_cxx ? discard.in_cxx : discard.in_c, keyval, state);
    return code ? code : PMPIX_Keyval_adapt(*keyval, adapters[!copy.in_c][!discard.in_c]);
}

#define KEYVAL_CREATION(name)                                                                      \
    template int create_keyval<MPI::name>(keyval_function, keyval_function, void *, int *);        \
    int MPI::name::Create_keyval(Copy *copy, Delete *discard, void *state) {                       \
        int keyval = MPI_KEYVAL_INVALID;                                                           \
        create_keyval<name>({nullptr, (adapted_function *)copy},                                   \
                            {nullptr, (adapted_function *)discard}, state, &keyval);               \
        return keyval;                                                                             \
    }
KEYVAL_CREATION(Comm)
KEYVAL_CREATION(Datatype)
KEYVAL_CREATION(Win)

/* ---- Generalised requests ---- */

int query_generalised(void *record, MPI_Status *status) {
    auto *request = static_cast<generalised *>(record);
    MPI::Status object(*status);
    int code = request->query(request->state, object);
    *status = object.handle;
    return code;
}

int release_generalised(void *record) {
    std::unique_ptr<generalised> request(static_cast<generalised *>(record));
    return request->release(request->state);
}

int cancel_generalised(void *record, int complete) {
    auto *request = static_cast<generalised *>(record);
    return request->cancel(request->state, complete);
}
