/* card.h - how to reach the ranks of one host. A card is plain bytes with no pointers, so that it
 * can be sent between agents and kept in the host segment. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { CARD_ADDRESSES = 16, CARD_NAME_SIZE = 256 };

struct card_address {
    uint8_t bytes[16];   /* IPv6, or IPv4 mapped into it (::ffff:a.b.c.d) */
    uint8_t prefix_bits; /* of its network, counted within those 128 bits */
    uint8_t unused[3];
    uint32_t megabits; /* the link's speed, or an estimate from its kind */
};

/* The kinds of fast network, the least wanted first. */
enum fabric {
    FABRIC_NONE,
    FABRIC_ROCE,
    FABRIC_OMNI_PATH,
    FABRIC_INFINIBAND,
    FABRIC_EFA,
    FABRIC_SLINGSHOT,
    FABRIC_DEMANDED, /* by the settings, whatever the host has */
};

struct card {
    char name[CARD_NAME_SIZE]; /* for messages only: nobody looks it up */
    uint32_t address_count;
    uint8_t fabric;              /* hosts that offer the same one reach each other through it */
    uint8_t lacks_locked_memory; /* or it would offer one */
    uint8_t unused[2];
    struct card_address addresses[CARD_ADDRESSES]; /* the best first */
    uint16_t ports[];                              /* by local rank */
};

static inline size_t card_size(int local_ranks) {
    return sizeof(struct card) + ((size_t)local_ranks * sizeof(uint16_t) + 7) / 8 * 8;
}
