#include "net/peer.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "boot/boot.h"
#include "net/contact.h"
#include "net/copy.h"
#include "net/lane.h"
#include "net/ofi.h"
#include "net/shm.h"

struct peer **peer_table;
struct peer *peer_known;

struct peer *peer_create(int process) {
    const struct job_plan *plan = &boot_job.segment->plan;
    struct job_place place = process_place(process);
    bool shares_memory = process == boot_job.rank || (place.host == plan->host && !plan->tcp_only);
    struct peer *peer = memory_zeroed(1, sizeof *peer);
    peer->process = process;
    peer->route = shares_memory                    ? ROUTE_SHM
                  : ofi_is_shared_with(place.host) ? ROUTE_OFI
                                                   : ROUTE_TCP;
    if (peer->route == ROUTE_OFI)
        lane_create(peer);
    list_clear(&peer->busy);
    if (shares_memory)
        shm_open_link(peer, place.local);
    peer->next_known = peer_known;
    peer_known = peer_table[process] = peer;
    return peer;
}

void peer_sent_nonsense(const struct peer *peer) {
    error_fatal("check the network between the hosts, and look for stray writes in that rank",
                "%s sent a damaged packet", process_describe(peer->process));
}

void peer_finish_transfer(struct peer *peer) {
    struct transfer *transfer = peer->backlog;
    peer->backlog = transfer->next;
    peer->backlog_started = false;
    transfer->finished(transfer);
}

void peer_begin_packet(struct peer *peer, const struct packet_header *header, int64_t length,
                       packet_handler *handler) {
    peer->incoming = length;
    peer->sink = (struct sink){0};
    handler(peer, header, NULL, length);
}

void peer_take_piece(struct peer *peer, const void *bytes, int64_t length) {
    struct sink *sink = &peer->sink;
    int64_t fitting = min64(length, sink->data.size - sink->position);
    if (bytes && fitting > 0)
        copy_shared_to_buffer(&sink->data, sink->position, bytes, fitting);
    sink->position += length;
    peer->incoming -= length;
    if (!peer->incoming && sink->finished)
        sink->finished(sink->owner);
}
