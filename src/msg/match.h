/* match.h - pairs messages with receives in MPI's order, in constant time, wildcards or not.
 *
 * Posted receives wait in one queue and unexpected messages in another. A search tries the oldest
 * entry, then walks a few more; only a longer search indexes the queue by hash, so that a program
 * whose messages come in order never pays for an index. */
#pragma once

#include <stdint.h>

#include "base/list.h"
#include "msg/group.h"

/* In a receive, rank may be RANK_ANY and tag TAG_ANY. TAG_ANY matches no negative tag. */
struct match_key {
    int32_t rank, tag;
};

static inline bool match_takes(struct match_key receive, struct match_key message) {
    return (receive.rank == message.rank || receive.rank == RANK_ANY) &&
           (receive.tag == message.tag || (receive.tag == TAG_ANY && message.tag >= 0));
}

enum { MATCH_PATTERNS = 4 }; /* with and without each wildcard */

struct match_entry {
    struct link order;
    struct match_key key;
    uint64_t sequence;
};

/* Once indexed, an entry is also on a ring of the entries with the same key, oldest first. */
struct match_receive {
    struct match_entry entry;
    struct link same[1];
};

/* A message has a key for each pattern. */
struct match_message {
    struct match_entry entry;
    struct link same[MATCH_PATTERNS];
};

struct match_index;

struct match_queue {
    struct link order;
    uint64_t next_sequence;
    struct match_index *indexes; /* one for each of the entries' rings; NULL until needed */
};

void match_open(struct match_queue *queue);

/* Frees what the queue holds, apart from its entries. */
void match_close(struct match_queue *queue);

static inline void match_append(struct match_queue *queue, struct match_entry *entry,
                                struct match_key key) {
    entry->key = key;
    entry->sequence = queue->next_sequence++;
    list_append(&queue->order, &entry->order);
}

/* The oldest receive that takes this message, or message that this receive takes, or NULL. */
struct match_receive *match_find_receive(struct match_queue *receives, struct match_key message);
struct match_message *match_find_message(struct match_queue *messages, struct match_key receive);

void match_remove_receive(struct match_queue *receives, struct match_receive *receive);
void match_remove_message(struct match_queue *messages, struct match_message *message);
