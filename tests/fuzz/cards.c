/* How processes find each other: postings of cards, tickets, names of ports, and rosters. */
#include "base/memory.h"
#include "comm/port_name.h"
#include "comm/roster.h"
#include "fuzz.h"
#include "job/claim.h"
#include "job/posting.h"
#include "library.h"
#include "net/contact.h"
#include "net/route.h"

enum { PORTS = 2 };

static const struct card own = {
    .name = "own",
    .address_count = 1,
    .addresses = {{.bytes = {[10] = 0xff, 0xff, 192, 0, 2, 1}, .prefix_bits = 120}}};

static void use_card(const struct card *card) {
    int order[CARD_ADDRESSES];
    FUZZ_CHECK(card->address_count <= CARD_ADDRESSES && strlen(card->name) < CARD_NAME_SIZE);
    FUZZ_CHECK(route_order(&own, card, order) == (int)card->address_count);
}

static bool read_posting(const char *text) {
    struct card *card = memory_zeroed(card_size(PORTS), 1);
    bool is_posting = posting_read(text, card, PORTS, &(struct job_plan){0});
    if (is_posting)
        use_card(card);
    free(card);
    return is_posting;
}

static bool read_port_name(const char *text) {
    struct port_address address, again;
    char name[JOB_PORT_NAME_SIZE];
    if (port_name_read(text, &address))
        return false;
    port_name_write(&address, name);
    FUZZ_CHECK(!port_name_read(name, &again) && again.port == address.port);
    return true;
}

static bool read_roster(const char *bytes, size_t size) {
    struct roster *roster = size < sizeof *roster ? NULL : roster_begin((const void *)bytes);
    bool is_whole = roster && roster_bytes(roster) <= size;
    if (is_whole) {
        struct group *group = roster_admit(memcpy(roster, bytes, roster_bytes(roster)));
        for (int rank = 0; rank < group->size; rank++)
            if (contact_of(group_process(group, rank)))
                use_card(&contact_of(group_process(group, rank))->site->card);
        group_release(group);
    }
    free(roster);
    return is_whole;
}

bool fuzz_read(char *bytes, size_t size) {
    return read_posting(bytes) || read_port_name(bytes) ||
           ticket_read(bytes, &(struct ticket){0}) || read_roster(bytes, size);
}

static void seed_roster(int size, uint32_t address_count, enum verdict verdict) {
    struct site site = {.job = 1000 + address_count, .card = own};
    site.card.address_count = address_count;
    fuzz_add(&(struct roster){"Muster " MUSTER_VERSION, 1, size, 1}, sizeof(struct roster));
    fuzz_add(&site, sizeof site);
    fuzz_add((int32_t[]){0, 0, 5000, 0, 1, 5001}, 6 * sizeof(int32_t));
    fuzz_seed_added(verdict);
}

void fuzz_start(void) {
    start_library();
    char *posting = posting_write(&own, 0, &(struct job_plan){.id = 1});
    fuzz_seed(ACCEPTED_INPUT, posting, strlen(posting));
    free(posting);
    FUZZ_GOOD(" muster/5000/1f/000102030405060708090a0b0c0d0e0f/192.0.2.1,2001:db8::1\n");
    FUZZ_BAD("muster/70000/1f/000102030405060708090a0b0c0d0e0f/192.0.2.1");
    FUZZ_GOOD("3:7:12345:muster.0.1f.0");
    seed_roster(2, 1, ACCEPTED_INPUT);
    seed_roster(2, 1000, ACCEPTED_INPUT);
    seed_roster(INT32_MAX, 1, REFUSED_INPUT);
}
