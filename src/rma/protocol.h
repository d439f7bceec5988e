/* protocol.h - the packets between an origin's channel and its guest at the target.
 *
 * An origin gathers operations, as records, into a BATCH, and synchronisation rides in its flags.
 * So lock, put and unlock are one packet and one ANSWER, and a whole start-complete epoch is one
 * packet and none. A batch with a gate waits at the target, as does all that follows it, until the
 * lock is free or the target has posted. Long data follows its record in a packet of its own, from
 * and to the user's memory, and is sent only once the last gate is known to be open.
 *
 *     BATCH ->    <- ANSWER      the results of its records, one after another, if any
 *     OUTFLOW ->                 after RECORD_LONG_PUT
 *                 <- BACKFLOW    for RECORD_LONG_GET */
#pragma once

#include "msg/wire.h"

enum verb { VERB_BATCH, VERB_OUTFLOW, VERB_ANSWER, VERB_BACKFLOW };

enum flag {
    GATE_SHARED = 1 << 0,
    GATE_EXCLUSIVE = 1 << 1,
    GATE_POST = 1 << 2,
    GATES = GATE_SHARED | GATE_EXCLUSIVE | GATE_POST,
    /* After the records: */
    THEN_UNLOCK = 1 << 3,
    THEN_COMPLETE = 1 << 4,
    THEN_FENCE = 1 << 5,
    THEN_ANSWER = 1 << 6, /* even with no results */
    /* In an answer: a record named memory that is not attached. */
    REFUSED = 1 << 7,
};

union heading {
    struct packet_header header;
    struct {
        uint64_t label;  /* WIRE_ONE_SIDED, and above it a heading_label */
        uint32_t window; /* the receiver's number for it */
        int32_t rank;    /* the sender's */
        uint64_t serial; /* of a batch, or of the last one that is done */
    };
};

/* A batch may come before the target has heard the origin's number for the window. */
static inline uint64_t heading_label(enum verb verb, unsigned flags, uint32_t sender_window) {
    return wire_label(WIRE_ONE_SIDED, (uint64_t)sender_window << 24 | flags << 8 | verb);
}

static inline enum verb heading_verb(const union heading *heading) {
    return (uint8_t)(heading->label >> WIRE_KIND_BITS);
}

static inline unsigned heading_flags(const union heading *heading) {
    return (uint16_t)(heading->label >> (WIRE_KIND_BITS + 8));
}

static inline uint32_t heading_sender_window(const union heading *heading) {
    return (uint32_t)(heading->label >> (WIRE_KIND_BITS + 24));
}

enum record_kind {
    RECORD_PUT,
    RECORD_GET,
    RECORD_UPDATE,
    RECORD_FETCH, /* an update with a result */
    RECORD_LONG_PUT,
    RECORD_LONG_GET,
    RECORD_TYPE, /* puts the datatype that it describes into a slot */
};

/* After it come a record_part if it has a slot, then what it carries, padded to RECORD_ALIGNMENT.
 * With up to 16 bytes of that, a batch of one record fits the slot of a ring. */
struct record {
    int64_t offset; /* from the window's base */
    uint32_t length;
    uint8_t kind, op, basic;
    uint8_t slot; /* of the target datatype, from 1; 0 for contiguous bytes */
};

struct record_part {
    int64_t position, stream_size;
};

enum { RECORD_ALIGNMENT = 8, TYPE_SLOTS = 8, RESULTS_LIMIT = 64 << 10 /* of one batch */ };

/* Makes this layer take its packets, and lets polls do its deferred work. */
void protocol_start(void);

/* The deferred work: sends open batches and retries locks. protocol_wake says there is some. */
bool protocol_advance(void);
void protocol_wake(void);

/* Part of a stream that is sent straight from memory. */
struct flow {
    union heading heading;
    struct buffer data;
    int64_t position, length;
    uint64_t *finished;      /* counted up once the data has left; may be NULL */
    struct request *request; /* completed then; may be NULL */
};
void protocol_send_flow(struct peer *peer, const struct flow *flow);

/* Directs the payload of a packet, as a packet_handler gets it, into a sink. */
void protocol_take_flow(struct peer *peer, struct sink sink, const void *payload, int64_t length);

/* A copy of a packet. */
struct parcel {
    struct link link;
    struct peer *peer;
    union heading heading;
    int64_t length;
    char payload[];
};

struct parcel *parcel_make(struct peer *peer, const union heading *heading, int64_t length);
void parcel_free(struct parcel *parcel);

/* Replaces the datatype in a slot, and uses up a reference to the new one, which may be NULL. */
static inline void type_slot_set(struct datatype **slot, struct datatype *type) {
    if (*slot)
        datatype_release(*slot);
    *slot = type;
}
