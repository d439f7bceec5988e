/* raise.h - how an entry point ends: it lets go of the library lock, after handing an error to the
 * right handler. Each raise_on_ function returns the error code, unless the handler ends the job.
 */
#pragma once

#include "api/handles.h"
#include "base/lock.h"

struct file;
struct message;
struct session;

static ALWAYS_INLINE int leave(void) {
    lock_leave();
    return MPI_SUCCESS;
}

/* With no object, the error goes to the communicator that raise_blame named, or else to
 * MPI_COMM_SELF. While that has the default handler it goes to MPI_COMM_WORLD, which was the rule
 * before MPI 4. */
COLD int raise_on_comm(const char *function, enum error error, struct comm *comm);
COLD int raise_on_request(const char *function, enum error error, struct request *request);
COLD int raise_on_message(const char *function, enum error error, struct message *message);
COLD int raise_on_session(const char *function, enum error error, struct session *session);
COLD int raise_on_errhandler(const char *function, enum error error, struct errhandler *handler);

/* With no file, the error goes to the handler of MPI_FILE_NULL. */
COLD int raise_on_file(const char *function, enum error error, struct file *file);

/* For any object, given its handler and its handle. With no handler, the error is returned. */
COLD int raise_on_handle(const char *function, enum error error, struct errhandler *handler,
                         uint64_t bits);

/* Says whose error this thread is about to raise, and keeps that context (or NULL) until then.
 * Returns whether the error will end the job. */
COLD bool raise_blame(struct context *context);

/* MPI_Comm_call_errhandler and its like, on the object with this handle. Keeps the lock. */
void raise_for_user(const char *function, int code, struct errhandler *handler, uint64_t handle);
