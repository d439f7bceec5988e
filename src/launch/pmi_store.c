#include "launch/pmi_store.h"

#include <uthash.h>

#include "base/memory.h"
#include "launch/agent.h"
#include "launch/loop.h"

struct entry {
    UT_hash_handle hh;
    char *value;
    char key[];
};

static struct entry *entries[2];  /* by scope */
static struct evbuffer *unshared; /* keys and values in turn, each with its terminator */
static void (*on_release)(void);

static void keep(enum pmi_scope scope, const char *key, const char *value) {
    struct entry *entry;
    HASH_FIND_STR(entries[scope], key, entry);
    if (!entry) {
        entry = memory_zeroed(1, sizeof *entry + strlen(key) + 1);
        stpcpy(entry->key, key);
        HASH_ADD_STR(entries[scope], key, entry);
    }
    free(entry->value);
    entry->value = memory_copy_text(value);
}

void pmi_store_put(enum pmi_scope scope, const char *key, const char *value) {
    keep(scope, key, value);
    if (scope == PMI_OF_HOST)
        return;
    unshared = unshared ? unshared : evbuffer_new();
    evbuffer_add(unshared, key, strlen(key) + 1);
    evbuffer_add(unshared, value, strlen(value) + 1);
}

const char *pmi_store_get(enum pmi_scope scope, const char *key) {
    struct entry *entry;
    HASH_FIND_STR(entries[scope], key, entry);
    return entry ? entry->value : NULL;
}

/* Empties the buffer first, since delivery may lead straight back here. */
static void hand_over(struct evbuffer **buffer, enum message_type type,
                      void (*deliver)(const struct message *message)) {
    struct evbuffer *pairs = *buffer ? *buffer : evbuffer_new();
    *buffer = NULL;
    deliver(&(struct message){.type = type,
                              .size = (uint32_t)evbuffer_get_length(pairs),
                              .body = evbuffer_pullup(pairs, -1)});
    evbuffer_free(pairs);
}

void pmi_store_fence(void (*released)(void)) {
    on_release = released;
    hand_over(&unshared, MESSAGE_FENCE, agent.role->hear);
}

void pmi_store_hear_fence(const struct message *news) {
    static struct evbuffer *gathered;
    static int hosts;
    gathered = gathered ? gathered : evbuffer_new();
    if (news->size)
        evbuffer_add(gathered, news->body, news->size);
    if (++hosts < agent.job.plan.host_count)
        return;
    hosts = 0;
    hand_over(&gathered, MESSAGE_RELEASE, agent_obey);
}

void pmi_store_release(const struct message *order) {
    if (!on_release)
        return;
    const char *bytes = order->body;
    for (size_t key = 0, value, end; key < order->size; key = end + 1) {
        value = key + strnlen(bytes + key, order->size - key) + 1;
        end = value < order->size ? value + strnlen(bytes + value, order->size - value) : value;
        if (end < order->size)
            keep(PMI_OF_JOB, bytes + key, bytes + value);
    }
    on_release();
}
