#include "msg/context.h"

#include "base/numbers.h"
#include "base/stock.h"
#include "boot/boot.h"
#include "msg/arrival.h"
#include "msg/bsend.h"

struct context *context_create(uint64_t id, struct group *group, struct group *remote) {
    struct matcher *matcher = matcher_of(id);
    if (matcher->claimed)
        error_fatal("make communicators in the same order on every rank",
                    "two communicators were given the same identity");
    matcher->claimed = true;
    struct context *context = stock_take(sizeof *context);
    *context = (struct context){.references = 1,
                                .rank = group->rank,
                                .id = id,
                                .group = group_hold(group),
                                .peers = group_hold(remote ? remote : group),
                                .inter = remote != NULL,
                                .matcher = matcher};
    return context;
}

/* Ids are hashes of where a context stands in the family tree. Two that one process holds at once
 * are equal with a chance of 2^-64, and context_create would notice. */
uint64_t context_derive_id(struct context *parent) {
    return scramble(scramble(parent->id) + ++parent->derived);
}

uint64_t context_fresh_id(void) {
    static uint64_t made;
    const struct job_plan *plan = &boot_job.segment->plan;
    uint64_t process = scramble(plan->id + (uint64_t)boot_job.rank);
    return scramble(process + ++made);
}

static void sweep(struct matcher *matcher) {
    if (!matcher->claimed)
        arrival_drop_eager(matcher);
    matcher_destroy_if_idle(matcher);
}

/* A message that comes too late looks like one that comes early, and is kept. So each context is
 * swept once more, when so many others have gone after it. */
static void retire(struct matcher *matcher) {
    static uint64_t retired[64];
    static unsigned count;
    uint64_t *place = &retired[count++ % COUNT_OF(retired)], earlier = *place;
    *place = matcher->id;
    matcher->claimed = false;
    sweep(matcher);
    if (earlier)
        sweep(matcher_of(earlier));
}

NOINLINE void context_destroy(struct context *context) {
    if (context->destroy_coll)
        context->destroy_coll(context->coll);
    if (context->destroy_owner)
        context->destroy_owner(context->owner);
    if (context->twin)
        context_release(context->twin);
    bsend_forget(context);
    retire(context->matcher);
    group_release(context->group);
    group_release(context->peers);
    stock_give(context, sizeof *context);
}
