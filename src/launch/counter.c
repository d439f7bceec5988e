#include "launch/counter.h"

#include <errno.h>
#include <unistd.h>

#include "base/memory.h"
#include "job/abstract.h"
#include "launch/loop.h"

struct counter {
    int listener;
    struct event *arrivals;
    void (*admit)(int fd);
};

static void on_arrival(void *argument) {
    struct counter *counter = argument;
    int fd = accept4(counter->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd >= 0 && abstract_peer(fd).uid == geteuid()) {
        counter->admit(fd);
    } else if (fd >= 0) {
        close(fd);
    } else if (errno == EMFILE || errno == ENFILE) { /* it would stay readable for ever */
        loop_forget(&counter->arrivals);
        close(counter->listener);
        free(counter);
    }
}

void counter_open(const char *name, void (*admit)(int fd)) {
    int listener = abstract_listen(name, SOCK_NONBLOCK);
    if (listener < 0)
        return;
    struct counter *counter = memory_allocate(sizeof *counter);
    *counter = (struct counter){listener, loop_reader(listener, on_arrival, counter), admit};
    event_add(counter->arrivals, NULL);
}
