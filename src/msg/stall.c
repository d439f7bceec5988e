#include "msg/stall.h"

#include <execinfo.h>

#include "base/census.h"
#include "base/clock.h"
#include "base/inject.h"
#include "base/lock.h"
#include "base/numbers.h"
#include "boot/boot.h"
#include "msg/fetch.h"
#include "net/doorbell.h"
#include "net/traffic.h"

#define QUIET_TIME (200 * MILLISECONDS)    /* a shorter wait is never reported */
#define LONGEST_SLEEP (500 * MILLISECONDS) /* nobody rings for a question */

void (*stall_describe)(struct stall_cause cause, struct statement *statement);

static int forbidders, sleeping_threads;
static uint64_t epoch;
static uint64_t activity; /* of the network and of parked threads, when the stall began */
static int64_t next_look; /* 0 unless a wait has slept since the last work */

static struct statement *own_statement(void) {
    return segment_statement(boot_job.segment, boot_job.place.local);
}

/* The fence keeps later changes to the statement behind the new epoch. */
static void withdraw(void) {
    if (!statement_is_stalled(epoch))
        return;
    atomic_store(&own_statement()->epoch, ++epoch);
    atomic_thread_fence(memory_order_seq_cst);
}

static void publish(struct balance balance, uint32_t doubts, bool is_gone) {
    struct statement *statement = own_statement();
    withdraw();
    statement->balance = balance;
    statement->doubts = doubts;
    statement->is_gone = is_gone;
    atomic_store(&statement->epoch, ++epoch);
}

void stall_forbid(void) {
    forbidders++;
}

void stall_allow(void) {
    forbidders--;
}

void stall_end(void) {
    next_look = 0;
    withdraw();
}

void stall_for_good(void) {
    publish(traffic_sum().balance, 0, true);
}

unsigned stall_question(void) {
    return atomic_load(&boot_job.segment->question);
}

static void describe(struct stall_cause cause, struct statement *statement) {
    void *frames[STATEMENT_FRAMES];
    statement->frame_count = backtrace(frames, STATEMENT_FRAMES);
    for (int i = 0; i < statement->frame_count; i++)
        statement->frames[i] = (uintptr_t)frames[i];
    stall_describe(cause, statement);
    atomic_store(&statement->described, epoch);
}

/* Below MPI_THREAD_MULTIPLE, the program has promised that no thread calls MPI while this one
 * waits. */
static uint32_t doubts_of(const struct census *census) {
    bool has_threads = sleeping_threads || (census->parked && lock_has_threads);
    return (has_threads ? DOUBT_THREADS : 0) | (census->is_traced ? DOUBT_TRACED : 0);
}

static void review(struct stall_cause cause, unsigned question) {
    struct statement *statement = own_statement();
    bool is_asked = question != statement->answer;
    if (statement_is_stalled(epoch) && !is_asked && !statement->doubts)
        return;
    struct traffic traffic = traffic_sum();
    struct census census;
    if (forbidders || traffic.is_unsettled || fetch_is_pending() ||
        !census_take(sleeping_threads, &census)) {
        withdraw();
        return;
    }
    uint64_t present_activity = scramble(traffic.total) + census.switches + (uint64_t)census.parked;
    if (!statement_is_stalled(epoch) || present_activity != activity ||
        doubts_of(&census) != statement->doubts)
        publish(traffic.balance, doubts_of(&census), false);
    activity = present_activity;
    if (is_asked && statement->described != epoch)
        describe(cause, statement);
    atomic_store(&statement->answer, question);
}

void stall_sleep(struct stall_cause cause, unsigned question, int64_t limit) {
    int64_t now = clock_now();
    bool is_due = next_look && now >= next_look;
    if (is_due && !boot_job.is_unattended)
        review(cause, question);
    if (is_due || !next_look)
        next_look = now + QUIET_TIME;
    sleeping_threads++;
    doorbell_sleep(min64(limit, inject_prolong(is_due ? LONGEST_SLEEP : next_look - now)));
    sleeping_threads--;
}
