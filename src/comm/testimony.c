#include "comm/testimony.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "coll/direct.h"
#include "comm/comm.h"
#include "comm/runtime.h"
#include "msg/receive.h"
#include "msg/send.h"

enum { MOST_LINES = 3 }; /* of each kind */

int (*testimony_find_target)(struct stall_cause cause);

struct testimony {
    struct statement *statement;
    int waits, holdings;
    struct envelope wanted; /* by the first receive or probe; its context is NULL without one */
};

static PRINTF_LIKE(2) void say(struct testimony *testimony, const char *format, ...) {
    char *text = testimony->statement->text;
    size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, STATEMENT_TEXT_SIZE - length, format, arguments);
    va_end(arguments);
}

static bool serves(const struct context *context, const struct comm *comm) {
    const struct context *own = comm ? comm->context : NULL;
    return own &&
           (own == context || own->twin == context || (own->coll && own->coll->local == context));
}

/* Files and windows have contexts too, which go unnamed. */
static void say_context(struct testimony *testimony, const struct context *context) {
    for (uint32_t number = 0; number < comm_pool.count; number++) {
        const struct comm *comm = pool_find(&comm_pool, number);
        if (!serves(context, comm))
            continue;
        if (*comm_get_name(comm))
            say(testimony, " on %.64s", comm_get_name(comm));
        else
            say(testimony, " on communicator #%04x (unnamed, of size %d)",
                (unsigned)(comm->context->id & 0xffff), comm->context->group->size);
        return;
    }
    if (context == runtime_context()) /* during MPI_Finalize */
        say(testimony, " on MPI_COMM_WORLD");
}

static void say_envelope(struct testimony *testimony, struct envelope envelope) {
    int process =
        envelope.rank < 0 ? RANK_ANY : group_process(envelope.context->peers, envelope.rank);
    if (process == RANK_ANY)
        say(testimony, "any rank");
    else
        say(testimony, "rank %c%d", STATEMENT_MARK, process);
    if (process != RANK_ANY && process != envelope.rank)
        say(testimony, " (%c%d there)", STATEMENT_MARK, envelope.rank);
    if (envelope.tag >= 0)
        say(testimony, " with tag %c%d", STATEMENT_MARK, envelope.tag);
    else
        say(testimony, envelope.tag == TAG_ANY ? " with any tag" : " in a collective");
    say_context(testimony, envelope.context);
}

static bool is_users(struct envelope envelope) {
    return envelope.tag >= 0 || envelope.tag == TAG_ANY;
}

static void say_wait(struct testimony *testimony, struct envelope envelope, bool sends) {
    if (!sends && !testimony->wanted.context && is_users(envelope))
        testimony->wanted = envelope;
    if (testimony->statement->awaited < 0 && envelope.rank >= 0)
        testimony->statement->awaited = group_process(envelope.context->peers, envelope.rank);
    if (testimony->waits++ >= MOST_LINES)
        return;
    say(testimony, "waits %s ",
        !is_users(envelope) ? "for"
        : sends             ? "to send to"
                            : "to receive from");
    say_envelope(testimony, envelope);
    say(testimony, "\n");
}

/* With only, no other request is mentioned. */
static void say_requests(struct testimony *testimony, const void *only) {
    for (uint32_t number = 0; number < request_pool.count; number++) {
        struct request *request = pool_find(&request_pool, number);
        if (!request || request->phase != REQUEST_PENDING || (only && request != only))
            continue;
        const struct receive *receive = receive_unmatched(request);
        struct envelope awaited = {.tag = UNDEFINED};
        awaited.context = direct_awaits(request, &awaited.rank);
        if (awaited.context)
            say_wait(testimony, awaited, false);
        else if (receive)
            say_wait(testimony, (struct envelope){request->context, receive->rank, receive->tag},
                     false);
        else if (send_is_class_of(request))
            say_wait(testimony, send_envelope(request), true);
    }
}

/* What alone keeps a message from being the one that is wanted, or NULL. */
static const char *sole_difference(struct envelope held, struct envelope wanted) {
    if (!wanted.context)
        return NULL;
    bool same_tag = wanted.tag == TAG_ANY || wanted.tag == held.tag;
    bool same_source =
        wanted.rank == RANK_ANY || group_process(wanted.context->peers, wanted.rank) ==
                                       group_process(held.context->peers, held.rank);
    if (same_tag + same_source + (held.context == wanted.context) != 2)
        return NULL;
    return !same_tag ? "tag" : !same_source ? "source" : "communicator";
}

static void say_holdings(struct testimony *testimony, struct context *context, bool near_misses) {
    const struct link *messages = &context->matcher->messages.order;
    for (const struct link *link = messages->next; link != messages; link = link->next) {
        struct match_key key = ((const struct match_entry *)link)->key;
        struct envelope held = {context, key.rank, key.tag};
        if (key.tag < 0)
            continue;
        const char *difference = sole_difference(held, testimony->wanted);
        if ((difference != NULL) != near_misses || testimony->holdings++ >= MOST_LINES)
            continue;
        say(testimony, "holds a message from ");
        say_envelope(testimony, held);
        if (difference)
            say(testimony, ": only the %s differs", difference);
        say(testimony, "\n");
    }
}

static void say_all_holdings(struct testimony *testimony, bool near_misses) {
    say_holdings(testimony, runtime_context(), near_misses);
    for (uint32_t number = 0; number < comm_pool.count; number++) {
        const struct comm *comm = pool_find(&comm_pool, number);
        if (comm && comm->context && comm->context != runtime_context())
            say_holdings(testimony, comm->context, near_misses);
    }
}

static void say_rest(struct testimony *testimony, const char *verb, int count) {
    if (count > MOST_LINES)
        say(testimony, "%s %c%d more\n", verb, STATEMENT_MARK, count - MOST_LINES);
}

void testimony_write(struct stall_cause cause, struct statement *statement) {
    struct testimony testimony = {.statement = statement};
    struct envelope awaited = {.tag = UNDEFINED};
    statement->awaited = -1;
    statement->text[0] = '\0';
    awaited.context = board_awaits(cause, &awaited.rank);
    int target = testimony_find_target ? testimony_find_target(cause) : -1;
    if (target >= 0)
        say(&testimony, "waits for access to the window of rank %c%d\n", STATEMENT_MARK, target);
    else if (awaited.context || msg_probe_awaits(cause, &awaited))
        say_wait(&testimony, awaited, false);
    else if (cause.argument)
        say_requests(&testimony, cause.argument);
    if (!testimony.waits && target < 0)
        say_requests(&testimony, NULL);
    say_rest(&testimony, "waits for", testimony.waits);
    say_all_holdings(&testimony, true);
    say_all_holdings(&testimony, false);
    say_rest(&testimony, "holds", testimony.holdings);
}
