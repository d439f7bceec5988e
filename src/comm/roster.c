#include "comm/roster.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "comm/ints.h"
#include "job/limits.h"
#include "msg/wait.h"
#include "net/contact.h"
#include "net/net.h"

#define ROSTER_VERSION "Muster " MUSTER_VERSION

struct roster_member {
    int32_t site, rank;
    uint32_t port;
};

/* What the root tells its side, before the other side's roster. */
struct verdict {
    struct roster head;
    enum error error;
    char cause[468];
};

static struct site *sites_of(const struct roster *roster) {
    return (struct site *)(roster + 1);
}

static struct roster_member *members_of(const struct roster *roster) {
    return (struct roster_member *)(sites_of(roster) + roster->site_count);
}

size_t roster_bytes(const struct roster *roster) {
    return sizeof *roster + (size_t)roster->site_count * sizeof(struct site) +
           (size_t)roster->size * sizeof(struct roster_member);
}

struct roster *roster_begin(const struct roster *head) {
    if (strncmp(head->version, ROSTER_VERSION, sizeof head->version) != 0 || head->site_count < 1 ||
        head->site_count > head->size || head->site_count > MOST_HOSTS || head->size > MOST_RANKS)
        return NULL;
    return memcpy(memory_allocate(roster_bytes(head)), head, sizeof *head);
}

struct group *roster_admit(const struct roster *roster) {
    int *processes = memory_resize(NULL, (size_t)roster->size, sizeof *processes);
    for (int rank = 0; rank < roster->size; rank++) {
        const struct roster_member *member = &members_of(roster)[rank];
        const struct site *site = &sites_of(roster)[(uint32_t)member->site % roster->site_count];
        processes[rank] = contact_introduce(site, member->rank, (uint16_t)member->port);
    }
    struct group *group = group_of_list(processes, roster->size);
    free(processes);
    return group;
}

/* Moves the first card of each site to the front. A site's ranks mostly follow each other. */
static struct roster *make_roster(struct calling_card *cards, int size) {
    struct roster head = {ROSTER_VERSION, context_fresh_id(), size, 0};
    struct roster_member *members = memory_resize(NULL, (size_t)size, sizeof *members);
    for (int rank = 0; rank < size; rank++) {
        const struct site *own = &cards[rank].site;
        int site = head.site_count - 1;
        while (site >= 0 &&
               (cards[site].site.job != own->job || cards[site].site.host != own->host))
            site--;
        if (site < 0)
            memmove(&cards[site = head.site_count++].site, own, sizeof *own);
        members[rank] = (struct roster_member){site, cards[rank].rank, cards[rank].port};
    }
    struct roster *roster = memcpy(memory_allocate(roster_bytes(&head)), &head, sizeof head);
    for (int site = 0; site < head.site_count; site++)
        sites_of(roster)[site] = cards[site].site;
    memcpy(members_of(roster), members, (size_t)size * sizeof *members);
    free(members);
    return roster;
}

/* A member that cannot listen gives a card with no port, and the reason in place of its host. */
static struct calling_card make_card(void) {
    wait_notify();
    if (!net_open_outward())
        return *contact_own_card();
    struct calling_card card = {0};
    snprintf(card.site.card.name, sizeof card.site.card.name, "%s", error_cause());
    return card;
}

/* Only the root gets a roster. */
static enum error gather(struct context *local, int root, struct roster **roster) {
    int size = local->rank == root ? local->group->size : 0;
    struct calling_card own = make_card();
    struct calling_card *cards = memory_resize(NULL, (size_t)size + 1, sizeof *cards);
    struct coll_data in = ints_at(&own, sizeof own / sizeof(int));
    struct coll_data out = ints_at(cards, in.count);
    enum error error = coll_gather(&in, &out, root, local, COLL_BLOCKING);
    for (int rank = 0; rank < size && !error; rank++)
        if (!cards[rank].port)
            error = error_set(ERROR_OTHER, "check `ulimit -n` and MUSTER_PORT_RANGE",
                              "rank %d cannot take calls from other jobs: %s", rank,
                              cards[rank].site.card.name);
    if (size && !error)
        *roster = make_roster(cards, size);
    free(cards);
    return error;
}

static enum error spread(struct context *local, int root, enum error outcome,
                         struct roster **theirs) {
    struct verdict verdict = {.error = outcome};
    if (outcome)
        snprintf(verdict.cause, sizeof verdict.cause, "%s", error_cause());
    else if (*theirs)
        verdict.head = **theirs;
    enum error error = ints_bcast(&verdict, sizeof verdict / sizeof(int), root, local);
    if (error || outcome)
        return error ? error : outcome;
    if ((error = verdict.error)) {
        error_set(ERROR_OTHER, NULL, "at the root, %s", verdict.cause);
        return error;
    }
    if (!*theirs && !(*theirs = roster_begin(&verdict.head)))
        error_fatal("make collective calls in the same order on every rank",
                    "the root of a call that connects groups sent something else");
    return ints_bcast(*theirs, (int64_t)(roster_bytes(*theirs) / sizeof(int)), root, local);
}

enum error roster_meet(struct context *local, int root, roster_courier *courier, void *argument,
                       struct errhandler *handler, struct comm **result) {
    struct roster *own = NULL, *theirs = NULL;
    *result = NULL;
    enum error error = gather(local, root, &own);
    if (own)
        error = courier(argument, own, &theirs);
    if (own && theirs && own->id < theirs->id)
        theirs->id = own->id;
    if (!(error = spread(local, root, error, &theirs)))
        error = comm_make_between(theirs->id, local->group, roster_admit(theirs), handler, result);
    free(own);
    free(theirs);
    /* This opens a connection, whose end tells each job if the other dies. */
    return *result ? coll_barrier((*result)->context, COLL_BLOCKING) : error;
}
