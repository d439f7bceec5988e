#include "msg/fetch.h"

#include "base/clock.h"
#include "base/counters.h"
#include "base/numbers.h"
#include "boot/boot.h"
#include "net/pull.h"
#include "net/rdma.h"

#define PATIENCE (20 * MICROSECONDS)

enum { RECEIVES_PER_LOOK = 64 };
enum { FETCH_PIECE = 256 << 10 }; /* between two, we see whether the sender is back */

static struct link fetchable = LIST_EMPTY(fetchable);
static int64_t quiet_since;

static void finish(struct receive *receive) {
    struct peer *peer = receive->inflow.peer;
    if (peer->sink.owner == receive)
        peer->sink = (struct sink){0};
    wire_signal(peer, WIRE_RECEIPT, receive->inflow.send_ticket);
    receive_end_inflow(receive);
}

static void finish_read(void *receive, void *unused) {
    (void)unused;
    finish(receive);
}

bool fetch_consider(struct receive *receive, uint64_t key) {
    struct inflow *inflow = &receive->inflow;
    list_clear(&inflow->fetchable);
    if (inflow->address && inflow->peer->route == ROUTE_OFI)
        return rdma_start(&(struct rdma_access){.peer = inflow->peer,
                                                .local = receive->data,
                                                .length = inflow->fetched_from,
                                                .remote = {inflow->address, inflow->address, key},
                                                .finished = finish_read,
                                                .owner = receive});
    if (!inflow->address || !pull_may_work(inflow->peer))
        return false;
    if (inflow->peer->process != boot_job.rank) {
        list_append(&fetchable, &inflow->fetchable);
        return false;
    }
    buffer_write(&receive->data, 0, (void *)(uintptr_t)inflow->address, inflow->fetched_from);
    finish(receive);
    return true;
}

bool fetch_is_pending(void) {
    return !list_is_empty(&fetchable);
}

void fetch_note_traffic(void) {
    quiet_since = 0;
}

/* The bytes that the sender has delivered, with those of a segment that is still arriving. */
static int64_t delivered(const struct receive *receive) {
    const struct peer *peer = receive->inflow.peer;
    return peer->incoming && peer->sink.owner == receive ? peer->sink.position
                                                         : receive->inflow.streamed;
}

/* Works from the end, to meet what the sender has delivered. It never goes further: a read that
 * turns out too late leaves rubbish, and only what the sender has yet to deliver is put right. */
static bool fetch_piece(struct receive *receive) {
    struct inflow *inflow = &receive->inflow;
    int64_t meeting = delivered(receive),
            start = max64(meeting, inflow->fetched_from - FETCH_PIECE);
    if (start < inflow->fetched_from) {
        if (!pull_read(inflow->peer, inflow->address, &receive->data, start,
                       inflow->fetched_from - start))
            return false;
        counters[COUNTER_FETCHED_BYTES] += inflow->fetched_from - start;
        inflow->fetched_from = start;
    }
    if (start == meeting)
        finish(receive);
    return true;
}

static NOINLINE bool fetch_from_absent_sender(void) {
    int64_t now = clock_now();
    if (!quiet_since)
        quiet_since = now;
    if (now - quiet_since < PATIENCE)
        return false;
    /* Senders that are present deliver, and so make room for the later receives. */
    int left = RECEIVES_PER_LOOK;
    for (struct link *link = fetchable.next; link != &fetchable && left--; link = link->next) {
        struct receive *receive = CONTAINER_OF(link, struct receive, inflow.fetchable);
        if (!pull_may_work(receive->inflow.peer)) {
            list_leave(link);
            return false;
        }
        if (pull_peer_is_away(receive->inflow.peer))
            return fetch_piece(receive);
    }
    return false;
}

bool fetch_stalled(void) {
    return fetch_is_pending() && fetch_from_absent_sender();
}
