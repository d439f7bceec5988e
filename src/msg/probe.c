#include "msg/arrival.h"
#include "msg/msg.h"
#include "msg/wait.h"

struct pool message_pool = {.object_size = sizeof(struct message)};

struct search {
    struct context *context;
    struct match_queue *messages;
    struct match_key key;
    struct match_message *found;
};

static bool find(void *argument) {
    struct search *search = argument;
    search->found = match_find_message(search->messages, search->key);
    return search->found != NULL;
}

bool msg_probe(struct envelope from, bool blocking, struct message **message,
               struct status *status) {
    if (from.rank == RANK_NULL) {
        *status = (struct status){.source = RANK_NULL, .tag = TAG_ANY};
        if (message)
            *message = pool_find(&message_pool, 0);
        return true;
    }
    struct search search = {
        from.context, &from.context->matcher->messages, {from.rank, from.tag}, NULL};
    if (blocking) {
        wait_until(find, &search);
    } else if (!find(&search) && !wait_test_for(find, &search)) {
        return false;
    }
    struct arrival *arrival = (struct arrival *)search.found;
    struct match_key key = arrival->match.entry.key;
    *status =
        (struct status){.source = key.rank, .tag = key.tag, .length = arrival->sent.offer.length};
    if (message) {
        match_remove_message(search.messages, search.found);
        context_hold(from.context);
        *message = pool_take(&message_pool);
        (*message)->context = from.context;
        (*message)->arrival = arrival;
    }
    return true;
}

bool msg_probe_awaits(struct stall_cause cause, struct envelope *from) {
    const struct search *search = cause.argument;
    if (cause.ready == find)
        *from = (struct envelope){search->context, search->key.rank, search->key.tag};
    return cause.ready == find;
}
