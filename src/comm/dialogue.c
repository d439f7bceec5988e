#include "comm/dialogue.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "msg/wait.h"
#include "net/tcp.h"

static void watch(const struct pollfd *sockets, int count, bool wanted) {
    for (int i = 0; i < count; i++)
        if (sockets[i].fd >= 0)
            tcp_watch(sockets[i].fd, wanted ? (unsigned)sockets[i].events : 0);
}

static int open_alarm(int64_t deadline) {
    int fd = deadline == DIALOGUE_FOREVER ? -1 : timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    struct itimerspec time = {.it_value = {deadline / SECONDS, deadline % SECONDS}};
    if (fd >= 0)
        timerfd_settime(fd, TFD_TIMER_ABSTIME, &time, NULL);
    return fd;
}

/* It never spins: what it waits for is often a process that needs this core to start. */
bool dialogue_await(struct pollfd *sockets, int count, int64_t deadline) {
    if (poll(sockets, (nfds_t)count, 0) > 0)
        return true;
    struct pollfd alarm = {open_alarm(deadline), POLLIN, 0};
    watch(sockets, count, true);
    watch(&alarm, 1, true);
    bool ready;
    while (!(ready = poll(sockets, (nfds_t)count, 0) > 0) && clock_now() < deadline)
        if (!wait_advance())
            wait_doze(wait_advance);
    wait_notify();
    watch(sockets, count, false);
    watch(&alarm, 1, false);
    if (alarm.fd >= 0)
        close(alarm.fd);
    errno = ETIMEDOUT;
    return ready;
}

bool dialogue_read_some(int fd, void *bytes, size_t size, size_t *held) {
    ssize_t got = recv(fd, (char *)bytes + *held, size - *held, MSG_DONTWAIT);
    if (got == 0)
        errno = ECONNRESET;
    *held += got > 0 ? (size_t)got : 0;
    return got > 0 || errno == EAGAIN;
}

bool dialogue_read(int fd, void *bytes, size_t size, int64_t deadline) {
    for (size_t held = 0; held < size;)
        if (!dialogue_await(&(struct pollfd){fd, POLLIN, 0}, 1, deadline) ||
            !dialogue_read_some(fd, bytes, size, &held))
            return false;
    return true;
}

bool dialogue_write(int fd, const void *bytes, size_t size, int64_t deadline) {
    for (size_t done = 0; done < size;) {
        ssize_t sent =
            send(fd, (const char *)bytes + done, size - done, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent >= 0)
            done += (size_t)sent;
        else if (errno != EAGAIN || !dialogue_await(&(struct pollfd){fd, POLLOUT, 0}, 1, deadline))
            return false;
    }
    return true;
}

struct roster *dialogue_read_roster(int fd, int64_t deadline) {
    struct roster head;
    if (!dialogue_read(fd, &head, sizeof head, deadline))
        return NULL;
    struct roster *roster = roster_begin(&head);
    errno = EPROTO;
    if (roster && dialogue_read(fd, roster + 1, roster_bytes(roster) - sizeof head, deadline))
        return roster;
    free(roster);
    return NULL;
}
