#include "launch/input.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "launch/agent.h"
#include "launch/loop.h"

enum { WINDOW = 1 << 20 };

static struct {
    struct event *readable; /* NULL at the end */
    int credit;
} source;

static struct {
    int fd;
    struct event *writable; /* NULL unless the rank can still be written to */
    struct evbuffer *waiting;
    bool has_ended;
} target;

static void send_some(void *unused) {
    (void)unused;
    char bytes[64 << 10];
    ssize_t size = read(STDIN_FILENO, bytes, sizeof bytes);
    struct message order = {.type = MESSAGE_INPUT, .size = size > 0 ? size : 0, .body = bytes};
    source.credit -= (int)order.size;
    if (!order.size)
        loop_forget(&source.readable);
    else if (source.credit <= 0)
        event_del(source.readable);
    agent_obey(&order);
}

void input_forward(void) {
    source.readable = loop_reader(STDIN_FILENO, send_some, NULL);
    input_add_credit(WINDOW);
}

void input_add_credit(int bytes) {
    source.credit += bytes;
    if (source.readable && source.credit > 0)
        event_add(source.readable, NULL);
}

static void write_some(void *unused) {
    (void)unused;
    int size = evbuffer_get_length(target.waiting) ? evbuffer_write(target.waiting, target.fd) : 0;
    bool is_broken = size < 0 && errno != EAGAIN;
    if (size > 0)
        agent.role->hear(&(struct message){.type = MESSAGE_INPUT_CREDIT, .number = size});
    if (!is_broken && evbuffer_get_length(target.waiting))
        return;
    event_del(target.writable);
    if (is_broken || target.has_ended) {
        loop_forget(&target.writable);
        close(target.fd);
    }
}

int input_open(void) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return -1;
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    target.fd = ends[1];
    target.writable = loop_writer(target.fd, write_some, NULL);
    target.waiting = evbuffer_new();
    return ends[0];
}

void input_deliver(const struct message *order) {
    if (!target.writable)
        return;
    evbuffer_add(target.waiting, order->body, order->size);
    target.has_ended = !order->size;
    event_add(target.writable, NULL);
}
