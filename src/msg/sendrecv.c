#include "base/stock.h"
#include "msg/msg.h"

static struct buffer copy_of(struct buffer data) {
    struct buffer copy = buffer_of_bytes(stock_take((size_t)data.size), data.size);
    buffer_read(&data, 0, copy.address, data.size);
    return copy;
}

enum error msg_sendrecv(struct buffer out, struct envelope to, struct buffer in,
                        struct envelope from, bool replace, struct status *status) {
    if (unlikely(replace))
        out = copy_of(out);
    struct request *send;
    msg_isend(out, to, SEND_STANDARD, &send);
    enum error error = msg_recv(in, from, status);
    if (unlikely(send != request_done)) {
        request_wait(send);
        request_free(send);
    }
    if (unlikely(replace))
        stock_give(out.address, (size_t)out.size);
    return error;
}

struct exchange {
    struct request *send, *receive;
    struct buffer copy; /* of the outgoing data, when the incoming replaces it */
    int halves_left;
};

static struct exchange *exchange_of(struct request *request) {
    return (struct exchange *)request->state;
}

static void end_half(void *request) {
    if (--exchange_of(request)->halves_left == 0) {
        ((struct request *)request)->status = exchange_of(request)->receive->status;
        request_complete(request);
    }
}

static void explain(struct request *request) {
    request_peek(exchange_of(request)->receive, &request->status);
}

static enum error cancel(struct request *request) {
    return request_cancel(exchange_of(request)->receive);
}

static void destroy(struct request *request) {
    struct exchange *exchange = exchange_of(request);
    request_free(exchange->send);
    request_free(exchange->receive);
    if (exchange->copy.address)
        stock_give(exchange->copy.address, (size_t)exchange->copy.size);
}

struct request *msg_isendrecv(struct buffer out, struct envelope to, struct buffer in,
                              struct envelope from, bool replace) {
    static const struct request_class class = {
        .cancel = cancel, .explain = explain, .destroy = destroy};
    struct request *request = request_create(&class, to.context);
    struct exchange *exchange = exchange_of(request);
    *exchange = (struct exchange){.halves_left = 2};
    if (replace)
        out = exchange->copy = copy_of(out);
    exchange->receive = msg_irecv(in, from);
    msg_isend(out, to, SEND_STANDARD, &exchange->send);
    request_follow(exchange->send, end_half, request);
    request_follow(exchange->receive, end_half, request);
    return request;
}
