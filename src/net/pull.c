#include "net/pull.h"

#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/inject.h"
#include "base/numbers.h"
#include "base/stock.h"
#include "boot/boot.h"
#include "job/process.h"

static uint64_t cookie;

void pull_start(void) {
    const struct job_plan *plan = &boot_job.segment->plan;
    struct seat *seat = segment_seat(boot_job.segment, boot_job.place.local);
    seat->pid = getpid();
    seat->cookie = cookie = scramble(plan->id + (uint64_t)clock_now()) + (uint64_t)boot_job.rank;
    seat->cookie_address = (uintptr_t)&cookie;
    seat->refuses_writes = process_is_under_memcheck();
    /* Under Yama, only the descendants of a named process may read us, or our stack. */
    prctl(PR_SET_PTRACER, plan->keeper_pid);
}

static bool read_memory(const struct seat *seat, uint64_t address, void *to, int64_t length) {
    struct iovec local = {to, (size_t)length};
    struct iovec remote = {(void *)(uintptr_t)address, (size_t)length};
    return process_vm_readv(seat->pid, &local, 1, &remote, 1, 0) == length;
}

/* In another PID namespace, the peer's pid names some other process here. */
static bool is_really_the_peer(const struct seat *seat) {
    uint64_t found = 0;
    return read_memory(seat, seat->cookie_address, &found, sizeof found) && found == seat->cookie;
}

bool pull_get(const struct peer *peer, uint64_t address, void *bytes, int64_t length) {
    return read_memory(peer->shm.seat, address, bytes, length);
}

bool pull_put(const struct peer *peer, uint64_t address, const void *bytes, int64_t length) {
    struct iovec local = {(void *)bytes, (size_t)length};
    struct iovec remote = {(void *)(uintptr_t)address, (size_t)length};
    return process_vm_writev(peer->shm.seat->pid, &local, 1, &remote, 1, 0) == length;
}

bool pull_is_mutual(const struct peer *peer) {
    const struct seat *seat = peer->shm.seat;
    return pull_may_work(peer) && is_really_the_peer(seat) && !seat->refuses_writes &&
           pull_put(peer, seat->cookie_address, &seat->cookie, sizeof seat->cookie);
}

bool pull_read(struct peer *peer, uint64_t address, const struct buffer *data, int64_t position,
               int64_t length) {
    struct shm_link *link = &peer->shm;
    if (link->pull == PULL_UNTRIED)
        link->pull = is_really_the_peer(link->seat) ? PULL_PROVEN : PULL_REFUSED;
    if (link->pull == PULL_REFUSED)
        return false;

    inject_delay();
    char *to = data->type ? stock_take((size_t)length) : data->address + position;
    bool read =
        read_memory(link->seat, address + (uint64_t)position, to, length) && !inject_refusal();
    if (data->type) {
        if (read)
            buffer_write(data, position, to, length);
        stock_give(to, (size_t)length);
    }
    inject_delay();
    /* Pairs with the fence that the sender passes before it lets go of its buffer. */
    atomic_thread_fence(memory_order_acquire);
    if (ring_peek(&link->in))
        return false;
    if (!read)
        link->pull = PULL_REFUSED;
    return read;
}
