#include "msg/ferry.h"

#include "base/counters.h"
#include "base/numbers.h"
#include "base/stock.h"
#include "boot/boot.h"
#include "gpu/ipc.h"
#include "msg/stall.h"
#include "msg/wait.h"
#include "type/device.h"

enum {
    ROOMS_PER_PEER = 4, /* a peer that has stopped reading holds up nobody else */
    LANDING_ROOMS = 8,
    SHORTEST_SEGMENT = 128 << 10,
    SEGMENTS_WANTED = 8,
};

_Static_assert((int)DATA_SEGMENT <= GPU_ROOM, "a segment fits a room");

struct outflow {
    struct link link; /* among those with data that no trip has taken yet */
    struct cargo cargo;
    int64_t taken, sent;
};

/* One batch of copies. */
struct trip {
    struct link link;
    struct gpu_batch *batch;
    int64_t position, length;
    union {
        struct {
            struct outflow *outflow;
            struct transfer transfer;
        };
        struct {
            struct receive *receive;
            struct ipc_import *import; /* NULL for a segment in a room */
        };
    };
};

static bool advance(void);
static struct wait_hook hook = {.advance = advance};
static struct link outflows = LIST_EMPTY(outflows);
static struct link leaving = LIST_EMPTY(leaving), landing = LIST_EMPTY(landing);
static int landing_rooms;

bool ferry_is_busy(void) {
    return hook.active;
}

static struct trip *begin_trip(const struct buffer *data, enum gpu_queue queue, int64_t position,
                               int64_t length) {
    struct gpu_place place;
    if (!device_find(data, &place))
        error_fatal("free a buffer only once the operations on it have completed",
                    "the device memory at %p was freed while a message was using it",
                    (void *)data->address);
    struct trip *trip = stock_take(sizeof *trip);
    *trip =
        (struct trip){.batch = gpu_begin(&place, queue), .position = position, .length = length};
    return trip;
}

static void launch(struct trip *trip, struct link *list) {
    wait_add_hook(&hook);
    gpu_submit(trip->batch);
    list_append(list, &trip->link);
    if (!hook.active)
        stall_forbid();
    hook.active = true;
    wait_notify();
}

static void end_trip(struct trip *trip) {
    gpu_release(trip->batch);
    stock_give(trip, sizeof *trip);
}

/* ---- Sending ---- */

static void carry_notice(int process, const struct ipc_notice *notice) {
    union wire wire = {.label = WIRE_DEVICE_NOTICE};
    net_send_copy(peer_of(process), &wire.header, notice, sizeof *notice);
}

bool ferry_export(const struct gpu_place *place, int process) {
    return peer_of(process)->route == ROUTE_SHM && ipc_export(place, process, carry_notice);
}

uint64_t ferry_offer(struct peer *peer, const struct buffer *data) {
    struct gpu_place place;
    if (!buffer_is_device_run(data) || !device_find(data, &place))
        return 0;
    bool is_reachable =
        peer->process == boot_job.rank || (data->size <= gpu_bytes_left(&place, data->address) &&
                                           ferry_export(&place, peer->process));
    return is_reachable ? (uintptr_t)data->address | FERRY_ON_DEVICE : 0;
}

static void take_segment(struct outflow *outflow) {
    const struct cargo *cargo = &outflow->cargo;
    int64_t usual = round_up(divide_up(cargo->wanted, SEGMENTS_WANTED), SHORTEST_SEGMENT);
    int64_t length = min64(min64(usual, DATA_SEGMENT), cargo->wanted - outflow->taken);
    struct trip *trip = begin_trip(&cargo->data, GPU_OUTGOING, outflow->taken, length);
    trip->outflow = outflow;
    outflow->taken += length;
    cargo->peer->credit.rooms++;
    device_enqueue(trip->batch, &cargo->data, trip->position, gpu_room(trip->batch), length,
                   PACKING);
    launch(trip, &leaving);
}

static void fill_rooms(const struct peer *peer) {
    for (struct link *link = outflows.next, *next;
         link != &outflows && peer->credit.rooms < ROOMS_PER_PEER; link = next) {
        struct outflow *outflow = (struct outflow *)link;
        next = link->next;
        while (outflow->cargo.peer == peer && peer->credit.rooms < ROOMS_PER_PEER &&
               outflow->taken < outflow->cargo.wanted)
            take_segment(outflow);
        if (outflow->taken == outflow->cargo.wanted)
            list_remove(link);
    }
}

void ferry_send(const struct cargo *cargo) {
    struct outflow *outflow = stock_take(sizeof *outflow);
    *outflow = (struct outflow){.cargo = *cargo};
    list_append(&outflows, &outflow->link);
    fill_rooms(cargo->peer);
}

static void end_segment(struct transfer *transfer) {
    struct trip *trip = CONTAINER_OF(transfer, struct trip, transfer);
    struct outflow *outflow = trip->outflow;
    struct cargo cargo = outflow->cargo;
    outflow->sent += trip->length;
    end_trip(trip);
    cargo.peer->credit.rooms--;
    fill_rooms(cargo.peer);
    if (outflow->sent == cargo.wanted) {
        stock_give(outflow, sizeof *outflow);
        cargo.finished(cargo.owner);
    }
}

static void send_segment(struct trip *trip) {
    const struct cargo *cargo = &trip->outflow->cargo;
    union wire wire = {.label = wire_label(WIRE_DATA, cargo->receive_ticket),
                       .offset = trip->position};
    trip->transfer = (struct transfer){.header = wire.header,
                                       .data = buffer_of_bytes(gpu_room(trip->batch), trip->length),
                                       .end = trip->length,
                                       .finished = end_segment};
    counters[COUNTER_DEVICE_STAGED_BYTES] += trip->length;
    net_send(cargo->peer, &trip->transfer, NET_NOW);
}

/* ---- Receiving ---- */

void ferry_on_notice(struct peer *peer, const void *payload) {
    struct ipc_notice notice;
    memcpy(&notice, payload, sizeof notice);
    ipc_on_notice(peer->process, &notice);
}

static void end_pull(struct receive *receive) {
    wire_signal(receive->inflow.peer, WIRE_RECEIPT, receive->inflow.send_ticket);
    receive_end_inflow(receive);
}

static bool pull_from_peer(struct receive *receive, uint64_t address, int64_t length) {
    struct gpu_place place;
    struct ipc_import *import = device_find(&receive->data, &place)
                                    ? ipc_find(receive->inflow.peer->process, address, length, 0)
                                    : NULL;
    char *source = import ? ipc_map(import, address, &place) : NULL;
    if (!source)
        return false;
    struct trip *trip = begin_trip(&receive->data, GPU_INCOMING, 0, length);
    trip->receive = receive;
    trip->import = import;
    device_enqueue(trip->batch, &receive->data, 0, source, length, UNPACKING);
    launch(trip, &landing);
    return true;
}

bool ferry_pull(struct receive *receive) {
    struct inflow *inflow = &receive->inflow;
    uint64_t address = inflow->address;
    int64_t length = receive_request(receive)->status.length;
    bool is_own = inflow->peer->process == boot_job.rank;
    if (!(address & FERRY_ON_DEVICE)) {
        inflow->address = is_own ? address : 0; /* a fetch would race with the segments in rooms */
        return false;
    }
    address &= ~FERRY_ON_DEVICE;
    inflow->address = 0;
    list_clear(&inflow->fetchable);
    if (!is_own)
        return pull_from_peer(receive, address, length);
    buffer_copy(&receive->data, &(struct buffer){(char *)address, device_bytes, length}, length);
    end_pull(receive);
    return true;
}

static void land(struct trip *trip) {
    struct receive *receive = trip->receive;
    struct ipc_import *import = trip->import;
    counters[import ? COUNTER_DEVICE_DIRECT_BYTES : COUNTER_DEVICE_STAGED_BYTES] += trip->length;
    receive->inflow.streamed += trip->length;
    list_remove(&trip->link);
    end_trip(trip);
    if (import) {
        ipc_unmap(import);
        end_pull(receive);
        return;
    }
    landing_rooms--;
    if (receive->inflow.streamed == receive_request(receive)->status.length)
        receive_end_inflow(receive);
}

static void land_oldest(void) {
    struct trip *trip = (struct trip *)landing.next;
    gpu_await(trip->batch);
    land(trip);
}

static void unload_room(void *owner) {
    struct trip *trip = owner;
    device_enqueue(trip->batch, &trip->receive->data, trip->position, gpu_room(trip->batch),
                   trip->length, UNPACKING);
    landing_rooms++;
    launch(trip, &landing);
}

/* The transport cannot be told to wait, so where the device is the slower, we wait for it here. */
struct sink ferry_sink(struct receive *receive, int64_t position, int64_t length) {
    while (landing_rooms >= LANDING_ROOMS)
        land_oldest();
    struct trip *trip = begin_trip(&receive->data, GPU_INCOMING, position, length);
    trip->receive = receive;
    trip->import = NULL;
    return (struct sink){buffer_of_bytes(gpu_room(trip->batch), length), 0, unload_room, trip};
}

/* ---- Progress ---- */

static struct trip *first_if_done(const struct link *list) {
    struct trip *trip = (struct trip *)list->next;
    return !list_is_empty(list) && gpu_is_done(trip->batch) ? trip : NULL;
}

static bool advance(void) {
    bool worked = false;
    for (struct trip *trip; (trip = first_if_done(&landing)); worked = true)
        land(trip);
    /* One at a time: each that leaves makes way for another, and others want their turn. */
    struct trip *trip = first_if_done(&leaving);
    if (trip) {
        list_remove(&trip->link);
        send_segment(trip);
    }
    if (list_is_empty(&landing) && list_is_empty(&leaving)) {
        hook.active = false;
        stall_allow();
    }
    return worked || trip;
}

void ferry_pause(void) {
    while (!list_is_empty(&landing))
        land_oldest();
    if (hook.active)
        advance();
    ipc_close_idle();
}
