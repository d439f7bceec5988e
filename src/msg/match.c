#include "msg/match.h"

#include "base/memory.h"

enum { WALK_LIMIT = 8, FIRST_BUCKET_BITS = 6 };
enum { WILD_RANK = 1, WILD_TAG = 2 }; /* the bits of a pattern */

struct bucket {
    uint64_t key;
    struct link *oldest; /* NULL: the bucket is empty */
};

/* Holds the entries from the front of a queue up to a sequence number, by open addressing. */
struct match_index {
    struct bucket *buckets;
    int bits;
    size_t used;
    uint64_t until;
    struct link *newest; /* the order link of the last entry that it holds */
    unsigned patterns;   /* a bit for each that its keys have shown */
};

static inline struct match_entry *entry_at(struct link *order) {
    return CONTAINER_OF(order, struct match_entry, order);
}

static inline struct link *ring_link(struct match_entry *entry, int ring) {
    return (struct link *)(entry + 1) + ring;
}

static inline struct match_entry *entry_on_ring(struct link *link, int ring) {
    return (struct match_entry *)(link - ring) - 1;
}

static inline int pattern_of(struct match_key key) {
    return (key.rank == RANK_ANY ? WILD_RANK : 0) | (key.tag == TAG_ANY ? WILD_TAG : 0);
}

/* The key of a receive with this pattern that would take a message with this key. */
static inline uint64_t masked(struct match_key key, int pattern) {
    int32_t rank = pattern & WILD_RANK ? RANK_ANY : key.rank;
    int32_t tag = pattern & WILD_TAG && key.tag >= 0 ? TAG_ANY : key.tag;
    return (uint64_t)(uint32_t)rank << 32 | (uint32_t)tag;
}

static inline size_t home_of(const struct match_index *index, uint64_t key) {
    return (key ^ key >> 29) * 0x9e3779b97f4a7c15U >> (64 - index->bits);
}

static inline size_t mask_of(const struct match_index *index) {
    return ((size_t)1 << index->bits) - 1;
}

/* The bucket that has the key, or the empty one that would. */
static inline struct bucket *bucket_for(const struct match_index *index, uint64_t key) {
    size_t position = home_of(index, key);
    while (index->buckets[position].oldest && index->buckets[position].key != key)
        position = (position + 1) & mask_of(index);
    return &index->buckets[position];
}

static COLD void grow(struct match_index *index) {
    struct bucket *old = index->buckets;
    size_t old_count = old ? mask_of(index) + 1 : 0;
    index->bits = old ? index->bits + 1 : FIRST_BUCKET_BITS;
    index->buckets = memory_zeroed(mask_of(index) + 1, sizeof *old);
    for (size_t i = 0; i < old_count; i++)
        if (old[i].oldest)
            *bucket_for(index, old[i].key) = old[i];
    free(old);
}

/* Closes the gap, so that no search stops short at it. */
static void empty_bucket(struct match_index *index, struct bucket *bucket) {
    size_t mask = mask_of(index), gap = (size_t)(bucket - index->buckets);
    for (size_t at = (gap + 1) & mask; index->buckets[at].oldest; at = (at + 1) & mask) {
        if (((at - home_of(index, index->buckets[at].key)) & mask) >= ((at - gap) & mask)) {
            index->buckets[gap] = index->buckets[at];
            gap = at;
        }
    }
    index->buckets[gap].oldest = NULL;
    if (--index->used == 0)
        index->patterns = 0;
}

/* A receive's one ring is number 0, whose pattern leaves its key as it is. */
static void index_the_rest(struct match_queue *queue, int ring) {
    if (!queue->indexes)
        queue->indexes = memory_zeroed(MATCH_PATTERNS, sizeof *queue->indexes);
    struct match_index *index = &queue->indexes[ring];
    struct link *order = index->used ? index->newest->next : queue->order.next;
    for (; order != &queue->order; order = order->next) {
        if (index->used * 2 >= mask_of(index))
            grow(index);
        struct match_entry *entry = entry_at(order);
        uint64_t key = masked(entry->key, ring);
        struct bucket *bucket = bucket_for(index, key);
        if (bucket->oldest) {
            list_append(bucket->oldest, ring_link(entry, ring));
        } else {
            list_clear(ring_link(entry, ring));
            *bucket = (struct bucket){key, ring_link(entry, ring)};
            index->used++;
            index->patterns |= 1U << pattern_of(entry->key);
        }
    }
    index->newest = queue->order.previous;
    index->until = queue->next_sequence;
}

static NOINLINE void remove_from_indexes(struct match_queue *queue, struct match_entry *entry,
                                         int rings) {
    for (int ring = 0; ring < rings; ring++) {
        struct match_index *index = &queue->indexes[ring];
        if (entry->sequence >= index->until)
            continue;
        struct link *link = ring_link(entry, ring);
        struct bucket *bucket = bucket_for(index, masked(entry->key, ring));
        if (list_is_empty(link))
            empty_bucket(index, bucket);
        else if (bucket->oldest == link)
            bucket->oldest = link->next;
        list_remove(link);
        if (index->newest == &entry->order)
            index->newest = entry->order.previous;
    }
}

/* Brings the index up to date, unless the whole queue is short enough to walk. */
static bool use_index(struct match_queue *queue, int ring) {
    if (!queue->indexes || !queue->indexes[ring].used) {
        struct link *order = queue->order.next;
        for (int walked = 0; walked < WALK_LIMIT && order != &queue->order; walked++)
            order = order->next;
        if (order == &queue->order)
            return false;
    }
    index_the_rest(queue, ring);
    return true;
}

static struct match_entry *look_up(const struct match_queue *queue, int ring, uint64_t key) {
    struct link *oldest = bucket_for(&queue->indexes[ring], key)->oldest;
    return oldest ? entry_on_ring(oldest, ring) : NULL;
}

static NOINLINE struct match_entry *search_receives(struct match_queue *queue,
                                                    struct match_key message) {
    if (!use_index(queue, 0)) {
        for (struct link *order = queue->order.next; order != &queue->order; order = order->next)
            if (match_takes(entry_at(order)->key, message))
                return entry_at(order);
        return NULL;
    }
    struct match_entry *best = NULL;
    for (unsigned patterns = queue->indexes->patterns; patterns; patterns &= patterns - 1) {
        struct match_entry *entry = look_up(queue, 0, masked(message, __builtin_ctz(patterns)));
        if (entry && (!best || entry->sequence < best->sequence))
            best = entry;
    }
    return best;
}

static NOINLINE struct match_entry *search_messages(struct match_queue *queue,
                                                    struct match_key receive) {
    int pattern = pattern_of(receive);
    if (use_index(queue, pattern))
        return look_up(queue, pattern, masked(receive, 0));
    for (struct link *order = queue->order.next; order != &queue->order; order = order->next)
        if (match_takes(receive, entry_at(order)->key))
            return entry_at(order);
    return NULL;
}

struct match_receive *match_find_receive(struct match_queue *receives, struct match_key message) {
    if (list_is_empty(&receives->order))
        return NULL;
    struct match_entry *oldest = entry_at(receives->order.next);
    return (struct match_receive *)(likely(match_takes(oldest->key, message))
                                        ? oldest
                                        : search_receives(receives, message));
}

struct match_message *match_find_message(struct match_queue *messages, struct match_key receive) {
    if (list_is_empty(&messages->order))
        return NULL;
    struct match_entry *oldest = entry_at(messages->order.next);
    return (struct match_message *)(likely(match_takes(receive, oldest->key))
                                        ? oldest
                                        : search_messages(messages, receive));
}

void match_remove_receive(struct match_queue *receives, struct match_receive *receive) {
    if (unlikely(receives->indexes))
        remove_from_indexes(receives, &receive->entry, 1);
    list_remove(&receive->entry.order);
}

void match_remove_message(struct match_queue *messages, struct match_message *message) {
    if (unlikely(messages->indexes))
        remove_from_indexes(messages, &message->entry, MATCH_PATTERNS);
    list_remove(&message->entry.order);
}

void match_open(struct match_queue *queue) {
    *queue = (struct match_queue){.order = LIST_EMPTY(queue->order)};
}

void match_close(struct match_queue *queue) {
    if (!queue->indexes)
        return;
    for (int ring = 0; ring < MATCH_PATTERNS; ring++)
        free(queue->indexes[ring].buckets);
    free(queue->indexes);
}
