#include "launch/input.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "launch/agent.h"
#include "launch/loop.h"

enum { WINDOW = 1 << 20, CLOSED = -1 };

static struct {
    struct event *readable; /* NULL at the end */
    int64_t sent, limit;
    int64_t *taken; /* by reader; INT64_MAX once it has closed its input */
    int reader_count;
} source;

struct target {
    struct target *next;
    int rank, fd;
    struct event *writable;   /* NULL until the rank starts */
    struct evbuffer *waiting; /* NULL once it can be written to no more */
    bool has_ended;
};

static struct target *targets;

bool input_is_forwarded(void) {
    int rank = agent.job.input_rank;
    return rank == INPUT_TO_ALL ||
           (rank != INPUT_TO_NONE && description_host_of(&agent.job, rank) != agent.host);
}

static void send_some(void *unused) {
    (void)unused;
    char bytes[64 << 10];
    ssize_t size = read(STDIN_FILENO, bytes, sizeof bytes);
    struct message order = {.type = MESSAGE_INPUT, .size = size > 0 ? size : 0, .body = bytes};
    source.sent += order.size;
    if (!order.size)
        loop_forget(&source.readable);
    else if (source.sent >= source.limit)
        event_del(source.readable);
    agent_obey(&order);
}

void input_forward(void) {
    source.reader_count = agent.job.input_rank == INPUT_TO_ALL ? agent.job.plan.size : 1;
    source.taken = memory_zeroed((size_t)source.reader_count, sizeof *source.taken);
    source.limit = WINDOW;
    source.readable = loop_reader(STDIN_FILENO, send_some, NULL);
    event_add(source.readable, NULL);
}

void input_hear_credit(const struct message *news) {
    if (!source.taken)
        return;
    int64_t *taken = &source.taken[source.reader_count > 1 ? news->subject : 0], least = INT64_MAX;
    *taken = news->number == CLOSED || *taken == INT64_MAX ? INT64_MAX : *taken + news->number;
    for (int i = 0; i < source.reader_count; i++)
        least = min64(least, source.taken[i]);
    if (least == INT64_MAX)
        return;
    source.limit = least + WINDOW;
    if (source.readable && source.sent < source.limit)
        event_add(source.readable, NULL);
}

static void give_credit(const struct target *target, int bytes) {
    agent.role->hear(
        &(struct message){.type = MESSAGE_INPUT_CREDIT, .subject = target->rank, .number = bytes});
}

static void write_some(void *argument) {
    struct target *target = argument;
    int size =
        evbuffer_get_length(target->waiting) ? evbuffer_write(target->waiting, target->fd) : 0;
    bool is_broken = size < 0 && errno != EAGAIN;
    if (size > 0 || is_broken)
        give_credit(target, is_broken ? CLOSED : size);
    if (!is_broken && evbuffer_get_length(target->waiting))
        return;
    event_del(target->writable);
    if (is_broken || target->has_ended) {
        loop_forget(&target->writable);
        evbuffer_free(target->waiting);
        target->waiting = NULL;
        close(target->fd);
    }
}

void input_expect(int rank) {
    struct target *target = memory_allocate(sizeof *target);
    *target = (struct target){.next = targets, .rank = rank, .waiting = evbuffer_new()};
    targets = target;
}

int input_open(int rank) {
    struct target *target = targets;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return -1;
    while (target->rank != rank)
        target = target->next;
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    target->fd = ends[1];
    target->writable = loop_writer(target->fd, write_some, target);
    event_add(target->writable, NULL);
    return ends[0];
}

void input_deliver(const struct message *order) {
    for (struct target *target = targets; target; target = target->next) {
        if (!target->waiting)
            continue;
        evbuffer_add(target->waiting, order->body, order->size);
        target->has_ended = !order->size;
        if (target->writable)
            event_add(target->writable, NULL);
    }
}
