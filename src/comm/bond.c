#include "comm/bond.h"

#include "base/list.h"
#include "base/memory.h"
#include "coll/coll.h"
#include "comm/meeting.h"
#include "msg/msg.h"
#include "msg/wait.h"
#include "net/contact.h"

struct bond {
    struct link link; /* among those held, until this process leaves it */
    struct bond **home;
    struct context *context;
    struct request *barrier;
};

static struct link held = LIST_EMPTY(held);
static int ending;

/* Adds to the count of each other job once for each of its members. Returns whether it has any. */
static bool count_in_group(const struct group *group, int amount) {
    bool found = false;
    for (int rank = 0; rank < group->size; rank++) {
        const struct contact *contact = contact_of(group_process(group, rank));
        if (contact)
            contact->job->bonds += amount;
        found |= contact != NULL;
    }
    return found;
}

static bool count(const struct context *context, int amount) {
    bool found = count_in_group(context->group, amount);
    return (context_is_inter(context) && count_in_group(context->peers, amount)) || found;
}

void bond_make(const struct context *context, struct bond **bond) {
    if (!contact_any() || !count(context, 1))
        return;
    struct bond *made = *bond = memory_zeroed(1, sizeof *made);
    made->home = bond;
    made->context = context_create(meeting_key(context->id, meeting_key_of_text("bond")),
                                   context->group, context->inter ? context->peers : NULL);
    list_append(&held, &made->link);
}

static void let_go(struct bond *bond) {
    *bond->home = NULL;
    list_remove(&bond->link);
}

static void destroy(struct bond *bond) {
    count(bond->context, -1);
    context_release(bond->context);
    free(bond);
}

static void end(void *argument) {
    struct bond *bond = argument;
    request_free(bond->barrier);
    destroy(bond);
    ending--;
}

void bond_leave(struct bond *bond) {
    if (!bond)
        return;
    let_go(bond);
    ending++;
    coll_barrier(bond->context, (struct coll_form){.request = &bond->barrier});
    request_follow(bond->barrier, end, bond);
}

void bond_cut(struct bond *bond) {
    if (bond) {
        let_go(bond);
        destroy(bond);
    }
}

static bool have_ended(void *unused) {
    (void)unused;
    return ending == 0;
}

void bond_end_all(void) {
    if (!contact_any())
        return;
    msg_settle_sends(NULL);
    while (!list_is_empty(&held))
        bond_leave((struct bond *)held.next);
    wait_until(have_ended, NULL);
}

void bond_visit_groups(void (*visit)(const struct group *group, void *argument), void *argument) {
    for (struct link *link = held.next; link != &held; link = link->next) {
        visit(((struct bond *)link)->context->group, argument);
        visit(((struct bond *)link)->context->peers, argument);
    }
}
