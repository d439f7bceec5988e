#include "job/posting.h"

#include <sodium.h>
#include <string.h>

#include "base/memory.h"

#define ALPHABET sodium_base64_VARIANT_URLSAFE_NO_PADDING

/* The id and secret, the name, the addresses and the ports follow it. */
struct heading {
    uint8_t has_secret, name_length, address_count, fabric, lacks_locked_memory;
};

enum { SECRET_PART = sizeof(uint64_t) + JOB_SECRET_SIZE };

char *posting_write(const struct card *card, int port_count, const struct job_plan *plan) {
    struct heading heading = {plan != NULL, (uint8_t)strnlen(card->name, CARD_NAME_SIZE - 1),
                              (uint8_t)card->address_count, card->fabric,
                              card->lacks_locked_memory};
    uint8_t *bytes = memory_allocate(sizeof heading + SECRET_PART + card_size(port_count));
    uint8_t *end = mempcpy(bytes, &heading, sizeof heading);
    if (plan)
        end = mempcpy(mempcpy(end, &plan->id, sizeof plan->id), plan->secret, JOB_SECRET_SIZE);
    end = mempcpy(end, card->name, heading.name_length);
    end = mempcpy(end, card->addresses, heading.address_count * sizeof *card->addresses);
    end = mempcpy(end, card->ports, (size_t)port_count * sizeof *card->ports);
    size_t size = (size_t)(end - bytes), room = sodium_base64_encoded_len(size, ALPHABET);
    char *text = sodium_bin2base64(memory_allocate(room), room, bytes, size, ALPHABET);
    free(bytes);
    return text;
}

static bool unpack(const uint8_t *bytes, size_t size, struct card *card, int port_room,
                   struct job_plan *plan) {
    const struct heading *heading = (const struct heading *)bytes;
    if (size < sizeof *heading)
        return false;
    size_t name_at = sizeof *heading + (heading->has_secret ? SECRET_PART : 0);
    size_t addresses_at = name_at + heading->name_length;
    size_t ports_at = addresses_at + heading->address_count * sizeof *card->addresses;
    if (!heading->address_count || heading->address_count > CARD_ADDRESSES || ports_at > size ||
        size - ports_at > (size_t)port_room * sizeof *card->ports || (plan && !heading->has_secret))
        return false;
    if (plan) {
        memcpy(&plan->id, heading + 1, sizeof plan->id);
        memcpy(plan->secret, bytes + name_at - JOB_SECRET_SIZE, JOB_SECRET_SIZE);
    }
    card->fabric = heading->fabric;
    card->lacks_locked_memory = heading->lacks_locked_memory;
    memcpy(card->name, bytes + name_at, heading->name_length);
    memcpy(card->addresses, bytes + addresses_at, ports_at - addresses_at);
    memcpy(card->ports, bytes + ports_at, size - ports_at);
    /* Ranks that share the card take this count as the sign that the rest is there. */
    __atomic_store_n(&card->address_count, heading->address_count, __ATOMIC_RELEASE);
    return true;
}

bool posting_read(const char *text, struct card *card, int port_room, struct job_plan *plan) {
    size_t length = strlen(text), size = 0;
    uint8_t *bytes = memory_allocate(length + 1);
    bool is_whole =
        sodium_base642bin(bytes, length, text, length, NULL, &size, NULL, ALPHABET) == 0 &&
        unpack(bytes, size, card, port_room, plan);
    free(bytes);
    return is_whole;
}
