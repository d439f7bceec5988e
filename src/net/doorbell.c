#include "net/doorbell.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <poll.h>
#include <sched.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/counters.h"
#include "base/inject.h"
#include "base/lock.h"
#include "boot/boot.h"

/* The kernel names an unnamed socket with a zero byte and five digits. */
enum { NAME_LENGTH = 6, ADDRESS_LENGTH = offsetof(struct sockaddr_un, sun_path) + NAME_LENGTH };

static struct seat *own_seat;
static int network_events = -1, fabric_events = -1;
static int bell = -1; /* a datagram socket: a rank that sleeps in poll cannot hear a futex */
static int sleeping_threads;
static bool polling; /* one thread sleeps in poll, and the others on the futex */

enum error doorbell_start(int events) {
    if (!own_seat) /* on a second call, sleeping threads may be reading it */
        own_seat = segment_seat(boot_job.segment, boot_job.place.local);
    network_events = events;
    if (events < 0)
        return ERROR_NONE;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    socklen_t length = sizeof address;
    bell = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (bell < 0 || bind(bell, (struct sockaddr *)&address, sizeof address.sun_family) != 0 ||
        getsockname(bell, (struct sockaddr *)&address, &length) != 0)
        return error_set(ERROR_OTHER, "raise the open-file limit (`ulimit -n`)",
                         "a local socket could not be made: %s", strerror(errno));
    memcpy(own_seat->doorbell, address.sun_path, NAME_LENGTH);
    return ERROR_NONE;
}

void doorbell_stop(void) {
    if (bell >= 0)
        close(bell);
    bell = -1;
}

void doorbell_watch(int events) {
    fabric_events = events;
}

static void futex(struct seat *seat, int operation, unsigned value, const struct timespec *limit) {
    syscall(SYS_futex, &seat->sleep, operation, value, limit, NULL, 0);
}

/* Marks the seat awake, and returns what it was. */
static enum seat_sleep rouse(struct seat *seat) {
    enum seat_sleep sleep = atomic_exchange(&seat->sleep, SEAT_AWAKE);
    if (sleep != SEAT_AWAKE)
        atomic_fetch_sub(&boot_job.segment->sleepers, 1);
    return sleep;
}

/* Our own bell may not do as the sender: unread rings fill its buffer, and a rank with no bell may
 * have a neighbour that has got one, to listen to other jobs. */
static void ring_bell(const struct seat *seat) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path, seat->doorbell, NAME_LENGTH);
    if (bell >= 0 &&
        sendto(bell, "", 1, MSG_NOSIGNAL, (struct sockaddr *)&address, ADDRESS_LENGTH) == 1)
        return;
    int spare = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    sendto(spare, "", 1, MSG_NOSIGNAL, (struct sockaddr *)&address, ADDRESS_LENGTH);
    close(spare);
}

void doorbell_wake(struct seat *seat) {
    enum seat_sleep sleep = rouse(seat);
    inject_delay();
    if (sleep == SEAT_ON_FUTEX)
        futex(seat, FUTEX_WAKE, INT_MAX, NULL);
    else if (sleep == SEAT_ON_SOCKET)
        ring_bell(seat);
}

/* A thread that was woken on its way into the kernel notices that only by the unarmed seat, so the
 * seat stays unarmed until all are back. */
bool doorbell_arm(void) {
    if (atomic_load(&own_seat->sleep) != SEAT_AWAKE || sleeping_threads)
        return false;
    atomic_fetch_add(&boot_job.segment->sleepers, 1);
    atomic_store(&own_seat->sleep, bell < 0 ? SEAT_ON_FUTEX : SEAT_ON_SOCKET);
    inject_delay();
    return true;
}

void doorbell_disarm(void) {
    if (sleeping_threads)
        doorbell_wake(own_seat);
    else
        rouse(own_seat);
}

static void sleep_in_poll(const struct timespec *limit) {
    struct pollfd watched[] = {{.fd = bell, .events = POLLIN},
                               {.fd = network_events, .events = POLLIN},
                               {.fd = fabric_events, .events = POLLIN}};
    char ring;
    polling = true;
    lock_leave();
    if (atomic_load(&own_seat->sleep) != SEAT_AWAKE)
        ppoll(watched, COUNT_OF(watched), limit, NULL);
    if (watched[0].revents)
        recv(bell, &ring, 1, 0);
    lock_enter();
    polling = false;
    /* The others must look for their work, and one of them must take over. */
    if (sleeping_threads > 1) {
        rouse(own_seat);
        futex(own_seat, FUTEX_WAKE, INT_MAX, NULL);
    }
}

void doorbell_sleep(int64_t limit) {
    if (atomic_load(&own_seat->sleep) == SEAT_AWAKE) {
        lock_leave();
        sched_yield();
        lock_enter();
        return;
    }
    struct timespec duration = {limit / SECONDS, limit % SECONDS};
    counters[COUNTER_SLEEPS]++;
    sleeping_threads++;
    if (bell >= 0 && !polling) {
        sleep_in_poll(&duration);
    } else {
        enum seat_sleep armed = bell < 0 ? SEAT_ON_FUTEX : SEAT_ON_SOCKET;
        lock_leave();
        futex(own_seat, FUTEX_WAIT, armed, &duration);
        lock_enter();
    }
    sleeping_threads--;
}
