#include "net/contact.h"

#include <limits.h>
#include <sodium.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "boot/boot.h"
#include "job/network.h"
#include "net/peer.h"

#define uthash_malloc(size) memory_allocate(size)
#include <uthash.h>

struct job_entry {
    struct known_job job;
    UT_hash_handle hh;
};

struct site_entry {
    uint64_t name; /* the job's, plus the host */
    int host;
    UT_hash_handle hh;
    struct site site;
};

struct contact_entry {
    struct contact contact;
    int process;
    UT_hash_handle hh;
};

static uint64_t own_job;
static int first_number = INT_MAX;
static struct calling_card own_card;
static struct job_entry *jobs;
static struct site_entry *sites;
static struct contact_entry *by_name, **by_number;
static size_t capacity;

void contact_start(void) {
    const struct job_plan *plan = &boot_job.segment->plan;
    own_job = scramble(plan->id + (uint64_t)plan->generation);
    first_number = plan->size;
}

enum error contact_open(int *listener) {
    struct card *card = memory_zeroed(card_size(1), 1);
    enum error error = network_open(1, false, card, listener);
    if (!error) {
        own_card.rank = boot_job.rank;
        own_card.port = card->ports[0];
        own_card.site = (struct site){.job = own_job, .host = boot_job.place.host, .card = *card};
        crypto_auth_hmacsha256(own_card.site.key, (const uint8_t *)&own_job, sizeof own_job,
                               boot_job.segment->plan.secret);
    }
    free(card);
    return error;
}

const struct calling_card *contact_own_card(void) {
    return own_card.port ? &own_card : NULL;
}

static void make_room(void) {
    size_t before = capacity, own = (size_t)first_number;
    capacity = 2 * capacity + 16;
    by_number = memory_resize(by_number, capacity, sizeof(void *));
    peer_table = memory_resize(peer_table, own + capacity, sizeof(void *));
    memset(peer_table + own + before, 0, (capacity - before) * sizeof(void *));
}

int contact_number(uint64_t name) {
    if (name - own_job < (uint64_t)first_number)
        return (int)(name - own_job);
    struct contact_entry *entry;
    HASH_FIND(hh, by_name, &name, sizeof name, entry);
    if (entry)
        return entry->process;
    size_t count = HASH_COUNT(by_name);
    if (count == capacity)
        make_room();
    entry = by_number[count] = memory_zeroed(1, sizeof *entry);
    entry->contact = (struct contact){.name = name, .host = -1};
    entry->process = first_number + (int)count;
    HASH_ADD(hh, by_name, contact.name, sizeof name, entry);
    return entry->process;
}

static struct known_job *find_job(uint64_t name) {
    struct job_entry *entry;
    HASH_FIND(hh, jobs, &name, sizeof name, entry);
    if (!entry) {
        entry = memory_zeroed(1, sizeof *entry);
        entry->job.name = name;
        HASH_ADD(hh, jobs, job.name, sizeof name, entry);
    }
    return &entry->job;
}

static struct site_entry *find_site(const struct site *site) {
    uint64_t name = site->job + (uint64_t)site->host;
    struct site_entry *entry;
    HASH_FIND(hh, sites, &name, sizeof name, entry);
    if (!entry) {
        entry = memory_zeroed(1, sizeof *entry);
        entry->name = name;
        entry->host = process_host_count();
        entry->site = *site;
        entry->site.card.name[CARD_NAME_SIZE - 1] = '\0';
        entry->site.card.address_count = (uint32_t)min64(site->card.address_count, CARD_ADDRESSES);
        HASH_ADD(hh, sites, name, sizeof name, entry);
    }
    return entry;
}

int contact_introduce(const struct site *site, int rank, uint16_t port) {
    int process = contact_number(site->job + (uint64_t)rank);
    struct contact *contact = contact_of(process);
    if (contact && peer_table[process])
        peer_table[process]->finalised = false; /* it has begun a session since */
    if (contact) {
        struct site_entry *entry = find_site(site);
        *contact = (struct contact){.name = contact->name,
                                    .job = find_job(site->job),
                                    .site = &entry->site,
                                    .host = entry->host,
                                    .port = port};
    }
    return process;
}

struct contact *contact_of(int process) {
    return process < first_number ? NULL : &by_number[process - first_number]->contact;
}

bool contact_any(void) {
    return by_name != NULL;
}

bool contact_is_near(const struct contact *contact) {
    return memcmp(&own_card.site.card, &contact->site->card, sizeof(struct card)) == 0;
}

struct job_plan contact_credentials(const struct site *callee) {
    struct job_plan plan = {.id = process_name(boot_job.rank), .size = 1};
    memcpy(plan.secret, callee->key, sizeof plan.secret);
    return plan;
}

uint64_t process_name(int process) {
    const struct contact *contact = contact_of(process);
    return contact ? contact->name : own_job + (uint64_t)process;
}

struct job_place process_place(int process) {
    const struct contact *contact = contact_of(process);
    return contact ? (struct job_place){.host = contact->host, .run_left = 1}
                   : segment_place(boot_job.segment, process);
}

int process_host_count(void) {
    return boot_job.segment->plan.host_count + (int)HASH_COUNT(sites);
}

const char *process_describe(int process) {
    static char text[CARD_NAME_SIZE + 64];
    const struct contact *contact = contact_of(process);
    if (contact && !contact->job)
        return "a process of another job";
    if (contact)
        snprintf(text, sizeof text, "rank %d of a connected job on %s",
                 (int)(contact->name - contact->job->name), contact->site->card.name);
    else
        snprintf(text, sizeof text, "rank %d on %s", process,
                 boot_card(process_place(process).host)->name);
    return text;
}
