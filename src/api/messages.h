/* messages.h - the arguments of point-to-point calls, with arguments.h's conventions. */
#pragma once

#include "api/arguments.h"
#include "msg/bsend.h"
#include "msg/msg.h"

HANDLE_FUNCTIONS(message, HANDLE_MESSAGE, MPI_Message, MPI_MESSAGE_NULL, ERROR_REQUEST)

static ALWAYS_INLINE enum error take_buffer(const char *name, const void *address,
                                            const char *count_name, int64_t count,
                                            const char *type_name, MPI_Datatype handle,
                                            struct buffer *buffer) {
    struct datatype *type;
    enum error error = take_data(name, address, count_name, count, type_name, handle, &type);
    if (unlikely(error))
        return error;
    /* Passing a buffer by value copies it with a 16-byte load. After two 8-byte stores, that load
     * would wait for every earlier store, the last message's in shared memory too. */
    struct buffer made = buffer_of(address, count, type);
    intptr_t head __attribute__((vector_size(16))) = {(intptr_t)made.address, (intptr_t)made.type};
    _Static_assert(offsetof(struct buffer, size) == sizeof head, "address and type come first");
    *buffer = made;
    memcpy(buffer, &head, sizeof head);
    return ERROR_NONE;
}

static ALWAYS_INLINE enum error take_tag_pattern(const char *name, int tag, int *result) {
    *result = tag == MPI_ANY_TAG ? TAG_ANY : tag;
    return tag == MPI_ANY_TAG ? ERROR_NONE : check_tag(name, tag);
}

static ALWAYS_INLINE enum error take_destination(const char *name, int rank, int tag,
                                                 const struct comm *comm, struct envelope *to) {
    *to = (struct envelope){comm->context, rank, tag};
    if (likely((unsigned)rank < (unsigned)comm->context->peers->size))
        return ERROR_NONE;
    to->rank = RANK_NULL;
    if (rank == MPI_PROC_NULL)
        return ERROR_NONE;
    reject_rank(name, rank, comm->context);
    return ERROR_RANK;
}

static ALWAYS_INLINE enum error take_source(const char *name, int rank, int tag,
                                            const struct comm *comm, struct envelope *from) {
    if (rank != MPI_ANY_SOURCE)
        return take_destination(name, rank, tag, comm, from);
    *from = (struct envelope){comm->context, RANK_ANY, tag};
    return ERROR_NONE;
}

/* MPI_Mrecv. *message becomes NULL, whatever the result. */
enum error receive_matched(struct buffer data, struct message **message, struct status *status);

/* msg/bsend.h's calls, with the ABI's MPI_BUFFER_AUTOMATIC. address points to a void * in
 * detach_space. */
enum error attach_space(struct context *context, void *address, int64_t size);
enum error detach_space(struct context *context, void *address, int64_t *size);
enum error flush_space(struct context *context);
