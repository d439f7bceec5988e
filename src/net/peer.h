/* peer.h - what this process keeps about another that it talks to. For the transports. */
#pragma once

#include "base/list.h"
#include "job/segment.h"
#include "net/chunks.h"
#include "net/shuttles.h"

enum route { ROUTE_SHM, ROUTE_TCP, ROUTE_OFI };

enum watch {
    WATCH_NONE,
    WATCH_ACTIVE,
    WATCH_LEAVING, /* the writer has been told to use the inbox again */
};

struct shm_link {
    struct ring_end out, in;
    struct seat *seat;
    struct chunk_lease lease;
    enum watch watch;
    uint32_t swept_count; /* in.count at the last sweep */
    enum { PULL_UNTRIED, PULL_PROVEN, PULL_REFUSED } pull;
    const char *expected; /* if the last payload was a short piece: where the next one would lie */
    uint32_t expected_length;
    uint32_t answers;       /* out.count when the last short piece came */
    int64_t piece_bytes;    /* both ways, since shm_find_partner last looked */
    uint32_t counted_slots; /* by then */
    struct shuttles shuttles;
};

/* The message layer's account of what the two may send each other unasked. */
struct peer_credit {
    int64_t allowance;
    bool renewed, paused_us, paused_it;
    int rooms; /* that hold device data for it */
    struct peer *next_paused;
};

struct peer {
    enum route route;
    int process;
    struct peer_credit credit;
    struct transfer *backlog, *backlog_last; /* packets that have not wholly left, in order */
    bool backlog_started;                    /* part of the first one has */
    bool flushing;    /* what its finished transfers send meanwhile only joins the backlog */
    int64_t incoming; /* bytes still to come of the packet now arriving */
    struct shm_link shm;
    struct tcp_link *tcp;
    struct sink sink;
    struct link busy; /* among the peers with a backlog */
    struct peer *next_known;
    struct lane *lane; /* if the two have met over libfabric, or are to */
    bool finalised;    /* it has said so, and may hang up */
};

/* Handles the start of a packet. payload is all length bytes of it, valid during the call; when it
 * is NULL, the payload follows and goes to peer->sink, which drops it unless the handler sets it.
 */
typedef void packet_handler(struct peer *peer, const struct packet_header *header,
                            const void *payload, int64_t length);

/* Every peer made so far, by process and as a list. */
extern struct peer **peer_table;
extern struct peer *peer_known;

COLD struct peer *peer_create(int process);

static inline struct peer *peer_of(int process) {
    struct peer *peer = peer_table[process];
    return likely(peer) ? peer : peer_create(process);
}

/* Ends the job, for a packet that no healthy peer would have sent. */
COLD _Noreturn void peer_sent_nonsense(const struct peer *peer);

/* Takes the first packet off the backlog, now that all of it has left, and reports that. */
void peer_finish_transfer(struct peer *peer);

/* Announces a packet whose payload follows in pieces. */
void peer_begin_packet(struct peer *peer, const struct packet_header *header, int64_t length,
                       packet_handler *handler);

/* The next length bytes of that payload. NULL: the transport has put them in the sink itself. */
void peer_take_piece(struct peer *peer, const void *bytes, int64_t length);
