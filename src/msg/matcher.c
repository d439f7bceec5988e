#include "msg/matcher.h"

#include "base/memory.h"
#include "base/stock.h"

enum { FIRST_CHAINS = 16 };

/* No context has the id 0, but a damaged packet may. */
static struct matcher none = {.receives.order = LIST_EMPTY(none.receives.order),
                              .messages.order = LIST_EMPTY(none.messages.order)};
struct matcher *matcher_recent = &none;

static struct matcher *first_chains[FIRST_CHAINS];
static struct matcher **chains = first_chains;
static size_t chain_count = FIRST_CHAINS, matcher_count;

/* Ids are already well mixed. */
static struct matcher **place_of(uint64_t id) {
    struct matcher **place = &chains[id & (chain_count - 1)];
    while (*place && (*place)->id != id)
        place = &(*place)->next;
    return place;
}

static COLD void grow(void) {
    struct matcher **old = chains;
    chain_count *= 2;
    chains = memory_zeroed(chain_count, sizeof(void *));
    for (size_t i = 0; i < chain_count / 2; i++) {
        for (struct matcher *matcher = old[i], *next; matcher; matcher = next) {
            next = matcher->next;
            matcher->next = NULL;
            *place_of(matcher->id) = matcher;
        }
    }
    if (old != first_chains)
        free(old);
}

NOINLINE struct matcher *matcher_look_up(uint64_t id) {
    struct matcher **place = place_of(id);
    if (likely(*place))
        return matcher_recent = *place;
    struct matcher *matcher = *place = stock_take(sizeof *matcher);
    *matcher = (struct matcher){.id = id};
    match_open(&matcher->receives);
    match_open(&matcher->messages);
    if (++matcher_count > chain_count)
        grow();
    return matcher_recent = matcher;
}

void matcher_destroy_if_idle(struct matcher *matcher) {
    if (matcher->claimed || !list_is_empty(&matcher->messages.order) || !matcher->id)
        return;
    *place_of(matcher->id) = matcher->next;
    matcher_count--;
    matcher_recent = &none;
    match_close(&matcher->receives);
    match_close(&matcher->messages);
    stock_give(matcher, sizeof *matcher);
}
