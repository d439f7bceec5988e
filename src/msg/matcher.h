/* matcher.h - the two queues of each context, found by the context's id. */
#pragma once

#include "msg/match.h"

struct matcher {
    uint64_t id;
    struct matcher *next; /* in its hash chain */
    struct match_queue receives, messages;
    bool claimed; /* a context owns it; until then it keeps the messages that came early */
};

extern struct matcher *matcher_recent;

struct matcher *matcher_look_up(uint64_t id);

/* Makes it on first use. */
static inline struct matcher *matcher_of(uint64_t id) {
    return likely(matcher_recent->id == id) ? matcher_recent : matcher_look_up(id);
}

/* Destroys it, unless a context has claimed it or it holds a message. */
void matcher_destroy_if_idle(struct matcher *matcher);
