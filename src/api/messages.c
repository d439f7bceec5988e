#include "api/messages.h"

#include "api/raise.h"

static enum error wait_and_finish(struct request *request, struct status *status) {
    request_wait(request);
    if (unlikely(request->status.error))
        raise_blame(request->context);
    return request_finish(request, status);
}

enum error receive_matched(struct buffer data, struct message **message, struct status *status) {
    struct request *request = msg_imrecv(data, *message);
    *message = NULL;
    return wait_and_finish(request, status);
}

enum error attach_space(struct context *context, void *address, int64_t size) {
    if (address == MPI_BUFFER_AUTOMATIC)
        return bsend_attach(context, NULL, BSEND_AUTOMATIC);
    if (check_count("size", size))
        return ERROR_ARG;
    if (check_array("buffer", address, size))
        return ERROR_BUFFER;
    return bsend_attach(context, address, size);
}

enum error detach_space(struct context *context, void *address, int64_t *size) {
    enum error error = bsend_detach(context, address, size);
    if (!error && *size == BSEND_AUTOMATIC) {
        *(void **)address = MPI_BUFFER_AUTOMATIC;
        *size = 0;
    }
    return error;
}

enum error flush_space(struct context *context) {
    struct status status;
    return wait_and_finish(bsend_flush(context), &status);
}
