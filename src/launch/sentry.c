#include "launch/sentry.h"

#include <string.h>

#include "base/memory.h"
#include "launch/agent.h"
#include "launch/inspection.h"
#include "launch/loop.h"
#include "launch/ranks.h"

enum { PERIOD_MS = 200, HURRIED_PERIOD_MS = 25, HURRIED_TURNS = 40 };

static struct {
    struct event *timer;
    struct tally reported;
    int round, generation; /* of the last question */
    unsigned question;     /* its number in that generation's segment */
    int hurried_turns;
    int joined; /* ranks that had, when their processes were last reported; -1 before that */
} sentry = {.joined = -1};

/* The epoch is read last again, to see that what lies between belongs to it. */
static bool add_statement(struct tally *tally, const struct statement *statement) {
    uint64_t epoch = statement->epoch;
    bool has_answered = (int)(statement->answer - sentry.question) >= 0;
    tally->epochs += epoch;
    tally->balance.bytes += statement->balance.bytes;
    tally->balance.slots += statement->balance.slots;
    tally->doubts |= statement->doubts;
    tally->waiting += !statement->is_gone;
    if (!has_answered && !statement->is_gone)
        tally->round = 0;
    atomic_thread_fence(memory_order_seq_cst);
    return statement_is_stalled(epoch) && statement->epoch == epoch;
}

static void count(struct tally *tally) {
    struct segment *segment = ranks_segment();
    memset(tally, 0, sizeof *tally);
    if (!segment)
        return;
    tally->generation = segment->plan.generation;
    tally->round = tally->generation == sentry.generation ? sentry.round : 0;
    for (int local = 0; local < ranks_count(); local++) {
        if (!add_statement(tally, segment_statement(segment, local))) {
            memset(tally, 0, sizeof *tally);
            return;
        }
    }
}

static void tell(enum message_type type, const void *body, size_t size) {
    agent.role->hear(&(struct message){
        .type = type, .subject = agent.host, .size = (uint32_t)size, .body = body});
}

/* Again whenever more ranks have joined, since a script may stand between us and a rank. */
static void report_processes(void) {
    if (ranks_joined() <= sentry.joined || !ranks_first_process(ranks_count() - 1))
        return;
    sentry.joined = ranks_joined();
    int32_t *pids = memory_zeroed((size_t)ranks_count(), sizeof *pids);
    for (int local = 0; local < ranks_count(); local++)
        pids[local] = ranks_process(local) ? ranks_process(local) : ranks_first_process(local);
    tell(MESSAGE_PROCESSES, pids, (size_t)ranks_count() * sizeof *pids);
    free(pids);
}

static void look(void *unused) {
    (void)unused;
    struct tally tally;
    count(&tally);
    bool is_hurried = sentry.hurried_turns > 0 && tally.epochs && !tally.round;
    sentry.hurried_turns = is_hurried ? sentry.hurried_turns - 1 : 0;
    loop_after(sentry.timer, is_hurried ? HURRIED_PERIOD_MS : PERIOD_MS);
    report_processes();
    if (tally.epochs == sentry.reported.epochs && tally.round == sentry.reported.round &&
        tally.generation == sentry.reported.generation)
        return;
    sentry.reported = tally;
    tell(MESSAGE_TALLY, &tally, sizeof tally);
}

void sentry_start(void) {
    sentry.timer = loop_timer(look, NULL);
    loop_after(sentry.timer, PERIOD_MS);
}

void sentry_stop(void) {
    tell(MESSAGE_VACATED, NULL, 0);
}

static void ask(int round) {
    struct segment *segment = ranks_segment();
    if (!segment)
        return;
    sentry.round = round;
    sentry.generation = segment->plan.generation;
    sentry.question = ++segment->question;
    sentry.hurried_turns = HURRIED_TURNS;
    loop_after(sentry.timer, HURRIED_PERIOD_MS);
}

void sentry_obey(const struct message *order) {
    if (order->type == MESSAGE_QUESTION)
        ask(order->number);
    else if (order->type == MESSAGE_INSPECT)
        inspection_start(order->number);
    else if (order->type == MESSAGE_HOLD)
        ranks_hold(order->number);
}
