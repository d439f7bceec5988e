#include "launch/placement.h"

#include <stdio.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "job/cpus.h"
#include "launch/this_host.h"

/* A host that some program may use. */
struct candidate {
    const char *name;
    int index; /* in the job; -1 while it has no rank */
    int ranks;
    int slots; /* the most that any program's list gives it */
    UT_hash_handle hh;
};

/* A candidate in one program's list. */
struct offer {
    struct candidate *host;
    int slots, free_slots;
    int room;  /* ranks that it may still take */
    int dealt; /* ranks that are its, but have no numbers yet */
};

struct placement {
    struct description *description;
    struct candidate *candidates;
    int run_capacity;
};

static struct candidate *find_candidate(struct placement *placement, const char *name) {
    struct candidate *host;
    HASH_FIND_STR(placement->candidates, name, host);
    if (host)
        return host;
    host = memory_zeroed(1, sizeof *host);
    host->name = memory_copy_text(name);
    host->index = -1;
    HASH_ADD_KEYPTR(hh, placement->candidates, host->name, strlen(name), host);
    return host;
}

/* --host picks from a hostfile's hosts, and all of this host's names become one entry. */
static struct hostlist hosts_of(const struct section *section) {
    struct hostlist list = {0};
    const struct host_entry *entry =
        section->hosts.entries ? section->hosts.entries : section->hostfile.entries;
    for (; entry; entry = entry->hh.next) {
        const struct host_entry *listed = hostlist_find(&section->hostfile, entry->name);
        const struct host_entry *source = listed && !entry->has_slots ? listed : entry;
        const char *name = this_host_is(entry->name) ? this_host_name() : entry->name;
        hostlist_add_host(&list, name, source->slots)->max_slots += source->max_slots;
    }
    if (!list.entries)
        hostlist_add_host(&list, this_host_name(), cpus_core_count());
    return list;
}

static void number_ranks(struct placement *placement, struct offer *offer, int program) {
    struct description *description = placement->description;
    struct job_plan *plan = &description->plan;
    struct candidate *host = offer->host;
    if (!offer->dealt)
        return;
    if (host->index < 0) {
        host->index = description->hosts.count;
        words_add(&description->hosts, host->name);
    }
    if (plan->run_count == placement->run_capacity) {
        placement->run_capacity = 2 * placement->run_capacity + 4;
        description->runs = memory_resize(description->runs, (size_t)placement->run_capacity,
                                          sizeof *description->runs);
    }
    struct job_run *next = &description->runs[plan->run_count];
    if (plan->run_count && next[-1].host == host->index && next[-1].program == program) {
        next[-1].count += offer->dealt;
    } else {
        *next = (struct job_run){plan->size, offer->dealt, host->index, host->ranks, program};
        plan->run_count++;
    }
    plan->size += offer->dealt;
    host->ranks += offer->dealt;
    plan->max_local_count = (int)max64(plan->max_local_count, host->ranks);
    offer->dealt = 0;
}

/* Returns the number of ranks that found no room. */
static int deal(struct placement *placement, struct offer *offers, int offer_count, int ranks,
                int program, bool in_turn) {
    for (int round = 0, before = 0; ranks && (round < 2 || ranks < before); round++) {
        before = ranks;
        for (struct offer *offer = offers; offer < offers + offer_count; offer++) {
            int slots = round ? offer->slots : offer->free_slots;
            int taken = (int)min64(min64(slots, offer->room), ranks);
            offer->dealt += taken;
            offer->room -= taken;
            ranks -= taken;
            if (in_turn)
                number_ranks(placement, offer, program);
        }
    }
    for (int i = 0; i < offer_count; i++)
        number_ranks(placement, &offers[i], program);
    return ranks;
}

static enum error place_program(struct placement *placement, const struct options *options,
                                int program) {
    const struct section *first = &options->sections[0], *section = &options->sections[program];
    bool has_hosts = section->hosts.entries || section->hostfile.entries;
    struct hostlist list = hosts_of(has_hosts ? section : first);
    int per_host = section->ranks_per_host ? section->ranks_per_host : first->ranks_per_host;
    struct offer *offers = memory_zeroed(HASH_COUNT(list.entries), sizeof *offers);
    int offer_count = 0;
    int64_t slots = 0;
    for (const struct host_entry *entry = list.entries; entry; entry = entry->hh.next) {
        struct offer *offer = &offers[offer_count++];
        offer->host = find_candidate(placement, entry->name);
        offer->slots = per_host && entry->slots ? per_host : entry->slots;
        offer->free_slots = section->hosts.entries
                                ? offer->slots
                                : (int)max64(offer->slots - offer->host->ranks, 0);
        offer->room =
            entry->max_slots ? (int)max64(entry->max_slots - offer->host->ranks, 0) : INT32_MAX;
        offer->host->slots = (int)max64(offer->host->slots, offer->slots);
        slots += offer->slots;
    }
    bool fills = has_hosts || per_host || options->section_count == 1;
    int64_t ranks = section->ranks ? section->ranks : fills ? max64(slots, 1) : 1;
    bool fits = placement->description->plan.size + ranks <= HOSTLIST_MAX_SLOTS &&
                deal(placement, offers, offer_count, (int)ranks, program, per_host) == 0;
    free(offers);
    hostlist_clear(&list);
    if (fits)
        return ERROR_NONE;
    return error_set(ERROR_ARG, "ask for fewer ranks, or raise the hosts' slots and max_slots",
                     "the hosts have no room for %lld rank%s of %s", (long long)ranks,
                     ranks == 1 ? "" : "s", section->program.arguments.items[0]);
}

/* The list may be cut short, since it must fit in a variable. */
static char *list_spare_slots(const struct placement *placement) {
    char list[16 << 10];
    int length = 0;
    for (const struct candidate *host = placement->candidates; host; host = host->hh.next)
        if (host->slots > host->ranks && length + strlen(host->name) + 16 < sizeof list)
            length += sprintf(list + length, strchr(host->name, ':') ? ",[%s]:%d" : ",%s:%d",
                              host->name, host->slots - host->ranks);
    return length ? memory_copy_text(list + 1) : NULL;
}

enum error placement_make(const struct options *options, struct description *description,
                          int *own_host) {
    struct placement placement = {.description = description};
    enum error error = ERROR_NONE;
    for (int program = 0; program < options->section_count && !error; program++)
        error = place_program(&placement, options, program);
    *own_host = find_candidate(&placement, this_host_name())->index;
    description->spare_slots = list_spare_slots(&placement);
    int64_t universe = 0;
    struct candidate *host = placement.candidates;
    HASH_CLEAR(hh, placement.candidates);
    while (host) {
        struct candidate *next = host->hh.next;
        universe += max64(host->slots, host->ranks);
        if (host->index < 0)
            free((char *)host->name);
        free(host);
        host = next;
    }
    description->plan.host_count = description->hosts.count;
    description->plan.universe_size = (int)min64(universe, INT32_MAX);
    return error;
}
