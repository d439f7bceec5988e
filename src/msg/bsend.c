#include "msg/bsend.h"

#include <inttypes.h>

#include "base/list.h"
#include "base/memory.h"
#include "base/stock.h"
#include "msg/wait.h"
#include "msg/wire.h"

/* The attached space only sets the limit. The copies live on the heap, where they cannot fragment
 * it, and its pages are never touched. */
struct bsend_buffer {
    void *address;
    int64_t size, used;
    struct link entries; /* oldest first */
};

/* A message on its way or, with no send, a flush that waits for the entries before it. */
struct entry {
    struct link link;
    struct bsend_buffer *buffer;
    struct request *send, *flush;
    int64_t length;
    char bytes[];
};

static struct bsend_buffer *process_buffer;

static struct bsend_buffer **buffer_of_context(struct context *context) {
    return context ? &context->bsend_buffer : &process_buffer;
}

enum error bsend_attach(struct context *context, void *address, int64_t size) {
    struct bsend_buffer **place = buffer_of_context(context);
    if (*place)
        return error_set(ERROR_BUFFER, "detach the old buffer first",
                         "a buffer is attached already");
    struct bsend_buffer *buffer = *place = memory_allocate(sizeof *buffer);
    *buffer = (struct bsend_buffer){address, size, 0, LIST_EMPTY(buffer->entries)};
    return ERROR_NONE;
}

static bool is_drained(void *buffer) {
    return list_is_empty(&((struct bsend_buffer *)buffer)->entries);
}

enum error bsend_detach(struct context *context, void **address, int64_t *size) {
    struct bsend_buffer **place = buffer_of_context(context), *buffer = *place;
    *address = buffer ? buffer->address : NULL;
    *size = buffer ? buffer->size : 0;
    *place = NULL;
    if (buffer)
        wait_until(is_drained, buffer);
    free(buffer);
    return ERROR_NONE;
}

void bsend_forget(struct context *context) {
    free(context->bsend_buffer);
}

static struct entry *add_entry(struct bsend_buffer *buffer, int64_t length) {
    struct entry *entry = stock_take(sizeof *entry + (size_t)length);
    *entry = (struct entry){.buffer = buffer, .length = length};
    list_append(&buffer->entries, &entry->link);
    buffer->used += length;
    return entry;
}

static void remove_entry(struct entry *entry) {
    entry->buffer->used -= entry->length;
    list_remove(&entry->link);
    stock_give(entry, sizeof *entry + (size_t)entry->length);
}

static void end_send(void *argument) {
    struct entry *entry = argument;
    struct request *send = entry->send;
    struct link *entries = &entry->buffer->entries;
    remove_entry(entry);
    while (!list_is_empty(entries) && (entry = (struct entry *)entries->next)->flush) {
        struct request *flush = entry->flush;
        remove_entry(entry);
        request_complete(flush);
    }
    request_free(send); /* last, since the context and its buffer may go with it */
}

static bool has_room(const struct bsend_buffer *buffer, int64_t length) {
    return buffer->size == BSEND_AUTOMATIC || length <= buffer->size - buffer->used;
}

enum error bsend_send(struct buffer data, struct envelope to) {
    struct bsend_buffer *buffer = to.context->bsend_buffer;
    if (!buffer)
        buffer = *buffer_of_context(to.context->group->session);
    if (!buffer)
        buffer = process_buffer;
    if (!buffer)
        return error_set(ERROR_BUFFER, "call MPI_Buffer_attach first",
                         "no buffer is attached for buffered sends");
    if (!has_room(buffer, data.size))
        wait_poll_network();
    if (!has_room(buffer, data.size))
        return error_set(ERROR_BUFFER, "attach a larger buffer, or MPI_BUFFER_AUTOMATIC",
                         "the message has %" PRId64 " bytes, but only %" PRId64 " of the %" PRId64
                         " attached are free",
                         data.size, buffer->size - buffer->used, buffer->size);
    struct entry *entry = add_entry(buffer, data.size);
    buffer_read(&data, 0, entry->bytes, data.size);
    /* A long message keeps its space until it is matched. If the transport's room decided that, a
     * buffer that is too small would fail only now and then. */
    msg_isend(buffer_of_bytes(entry->bytes, data.size), to,
              data.size > EAGER_LIMIT ? SEND_SYNCHRONOUS : SEND_STANDARD, &entry->send);
    request_follow(entry->send, end_send, entry);
    return ERROR_NONE;
}

struct request *bsend_flush(struct context *context) {
    static const struct request_class flush;
    struct bsend_buffer *buffer = *buffer_of_context(context);
    if (!buffer || is_drained(buffer))
        return request_done;
    return add_entry(buffer, 0)->flush = request_create(&flush, context);
}
