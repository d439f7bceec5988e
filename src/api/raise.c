#include "api/raise.h"

#include <stdio.h>

#include "api/adapter.h"
#include "api/environment.h"
#include "api/error_codes.h"
#include "api/files.h"
#include "boot/boot.h"
#include "comm/session.h"
#include "msg/msg.h"

static _Thread_local struct context *blamed;

static bool ends_job(const struct errhandler *handler) {
    return handler->object.number == ERRHANDLER_FATAL || handler->object.number == ERRHANDLER_ABORT;
}

static _Noreturn void end_job(const char *function, int code) {
    char what[96];
    char detail[64];
    snprintf(what, sizeof what, "%s failed", function);
    const char *class = error_code_name(code);
    if (class)
        snprintf(detail, sizeof detail, " (%s)", class);
    else
        snprintf(detail, sizeof detail, " (error code %d)", code);
    boot_abort(exit_status_for(code), what, detail, error_cause(), error_fix());
}

/* Open MPI's handlers expect the name of the call as their first further argument. */
static int invoke(const char *function, int code, const struct errhandler *handler, uint64_t bits) {
    if (ends_job(handler))
        end_job(function, code);
    user_function callback = handler->function;
    if (!callback)
        return code;
    /* Only a file's handle may differ in size from a communicator's. */
    MPI_File file = HANDLE_AS(MPI_File, bits);
    MPI_Comm comm = HANDLE_AS(MPI_Comm, bits);
    bool is_for_file = handler->kind == OWNER_FILE;
    lock_leave();
    if (handler->adapter)
        handler->adapter->call(callback, is_for_file ? (void *)&file : &comm, &code);
    else if (is_for_file)
        ((MPI_File_errhandler_function *)callback)(&file, &code, function, NULL);
    else
        ((MPI_Comm_errhandler_function *)callback)(&comm, &code, function, NULL);
    lock_enter();
    return code;
}

int raise_on_handle(const char *function, enum error error, struct errhandler *handler,
                    uint64_t bits) {
    struct context *context = blamed;
    blamed = NULL;
    int code = error_code_of(error);
    error_code_remember(code, function);
    if (handler)
        code = invoke(function, code, handler, bits);
    if (context)
        context_release(context);
    lock_leave();
    return code;
}

static struct comm *comm_in_charge(const struct context *context) {
    if (context && context->owner)
        return context->owner;
    return comm_self->errhandler->object.number == ERRHANDLER_FATAL ? comm_world : comm_self;
}

int raise_on_comm(const char *function, enum error error, struct comm *comm) {
    if (!comm && file_of_context(blamed))
        return raise_on_file(function, error, file_of_context(blamed));
    if (!comm)
        comm = comm_in_charge(blamed);
    return raise_on_handle(function, error, comm->errhandler, handle_of(HANDLE_COMM, comm));
}

int raise_on_request(const char *function, enum error error, struct request *request) {
    if (request)
        raise_blame(request->context);
    return raise_on_comm(function, error, NULL);
}

int raise_on_message(const char *function, enum error error, struct message *message) {
    return raise_on_comm(function, error, comm_in_charge(message ? message->context : blamed));
}

int raise_on_session(const char *function, enum error error, struct session *session) {
    if (!session)
        return raise_on_comm(function, error, NULL);
    return raise_on_handle(function, error, session->errhandler,
                           handle_of(HANDLE_SESSION, session));
}

int raise_on_errhandler(const char *function, enum error error, struct errhandler *handler) {
    if (!handler)
        return raise_on_comm(function, error, NULL);
    uint64_t null =
        handler->kind == OWNER_SESSION ? HANDLE_BITS(MPI_SESSION_NULL) : HANDLE_BITS(MPI_COMM_NULL);
    return raise_on_handle(function, error, handler, null);
}

int raise_on_file(const char *function, enum error error, struct file *file) {
    return raise_on_handle(function, error, file_errhandler(file), handle_of_file(file));
}

bool raise_blame(struct context *context) {
    if (context)
        context_hold(context);
    if (blamed)
        context_release(blamed);
    blamed = context;
    struct file *file = file_of_context(context);
    return ends_job(file ? file->errhandler : comm_in_charge(context)->errhandler);
}

void raise_for_user(const char *function, int code, struct errhandler *handler, uint64_t handle) {
    char text[MPI_MAX_ERROR_STRING];
    int length = 0;
    error_code_text(code, text, &length);
    error_set(ERROR_OTHER, NULL, "the program raised error code %d%s%.*s", code, length ? ": " : "",
              length, text);
    invoke(function, code, handler, handle);
}
