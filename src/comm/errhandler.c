#include "comm/errhandler.h"

struct pool errhandler_pool = {.object_size = sizeof(struct errhandler)};

static struct errhandler *make(enum owner_kind kind, user_function function) {
    struct errhandler *handler = pool_take_zeroed(&errhandler_pool);
    handler->kind = kind;
    handler->function = function;
    return handler;
}

void errhandler_start(void) {
    for (int number = 0; number < ERRHANDLER_PREDEFINED_COUNT; number++)
        make(OWNER_ANY, NULL);
}

enum error errhandler_create(enum owner_kind kind, user_function function,
                             struct errhandler **handler) {
    if (!function)
        return error_set(ERROR_ARG, "pass the function that should handle errors",
                         "the error handler's function is NULL");
    *handler = make(kind, function);
    return ERROR_NONE;
}

void errhandler_release(struct errhandler *handler) {
    if (handler->object.number < ERRHANDLER_PREDEFINED_COUNT)
        handler->object.references = 1;
    else if (object_drop(&handler->object))
        pool_give(&errhandler_pool, &handler->object);
}

enum error errhandler_check_kind(const struct errhandler *handler, enum owner_kind kind) {
    if (handler->kind != OWNER_ANY && handler->kind != kind)
        return error_set(ERROR_ARG, "create the handler with the call for this kind of object",
                         "the error handler was made for a %s, not for a %s",
                         owner_kind_name(handler->kind), owner_kind_name(kind));
    return ERROR_NONE;
}

enum error errhandler_assign(struct errhandler **slot, enum owner_kind kind,
                             struct errhandler *handler) {
    enum error error = errhandler_check_kind(handler, kind);
    if (error)
        return error;
    struct errhandler *previous = *slot;
    *slot = errhandler_hold(handler);
    if (previous)
        errhandler_release(previous);
    return ERROR_NONE;
}
