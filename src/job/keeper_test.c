/* The keeper's side of the protocol, with this process in the part of every rank. */
#include "job/abstract.h"
#include "job/keeper.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static struct keeper *keeper;
static char name[KEEPER_NAME_SIZE];
static int vanished, aborted_status;

static void on_vanished(int local) {
    vanished = local;
}

static void on_aborted(int local, const struct report *report) {
    (void)local;
    aborted_status = report->status;
}

static int open_keeper(void **state) {
    (void)state;
    static const struct job_run run = {.count = 2};
    snprintf(name, sizeof name, "muster-test.%d", getpid());
    struct keeper_setup setup = {.name = name,
                                 .plan = {.size = 2, .local_count = 2, .run_count = 1},
                                 .runs = &run,
                                 .events = {.vanished = on_vanished, .aborted = on_aborted}};
    vanished = aborted_status = -1;
    return keeper_open(&setup, &keeper);
}

static int close_keeper(void **state) {
    (void)state;
    keeper_close(keeper);
    return 0;
}

static int call(void) {
    int fd = abstract_call(name);
    assert_true(fd >= 0);
    return fd;
}

static void ask(int fd, const char *version, enum claim_verb verb, int local) {
    struct claim_request request = {.verb = verb, .local = local, .report.status = 42};
    snprintf(request.version, sizeof request.version, "%s", version);
    assert_true(claim_send(fd, &request, sizeof request, NULL, 0));
}

enum { NO_ANSWER = -100 };

/* The generation that was granted, or minus the verdict. */
static int claim(int fd, const char *version, int local) {
    struct claim_answer answer;
    struct segment *segment;
    int fds[CLAIM_MAX_FDS];
    ask(fd, version, CLAIM_RANK, local);
    keeper_serve(keeper);
    if (claim_receive(fd, &answer, sizeof answer, fds, MSG_DONTWAIT) <= 0)
        return NO_ANSWER;
    if (answer.verdict != CLAIM_GRANTED)
        return -answer.verdict;
    assert_int_equal(segment_map((struct segment_source){fds[0], answer.system_v_id}, &segment), 0);
    int generation = segment->plan.generation;
    segment_unmap(segment);
    close(fds[0]);
    return generation;
}

static void each_rank_counts_its_own_generations(void **state) {
    (void)state;
    for (int local = 0; local < 2; local++)
        for (int generation = 0; generation < 3; generation++) {
            int fd = call();
            assert_int_equal(claim(fd, MUSTER_VERSION, local), generation);
            ask(fd, MUSTER_VERSION, CLAIM_LEAVE, local);
            close(fd);
        }
    struct keeper_history history = keeper_retire(keeper, 1);
    assert_true(history.claims == 3 && !history.unfinished);
    assert_int_equal(vanished, -1);
}

static void a_holder_that_does_not_leave_is_noticed(void **state) {
    (void)state;
    int fd = call();
    assert_int_equal(claim(fd, MUSTER_VERSION, 1), 0);
    assert_int_equal(claim(call(), MUSTER_VERSION, 1), -CLAIM_TAKEN);
    close(fd);
    keeper_serve(keeper);
    assert_int_equal(vanished, 1);
    assert_true(keeper_retire(keeper, 1).unfinished);
}

static void an_abort_is_heard_before_the_exit(void **state) {
    (void)state;
    int fd = call();
    assert_int_equal(claim(fd, MUSTER_VERSION, 0), 0);
    ask(fd, MUSTER_VERSION, CLAIM_ABORT, 0);
    close(fd);
    keeper_retire(keeper, 0);
    assert_int_equal(aborted_status, 42);
}

static void wrong_claims_harm_nobody(void **state) {
    (void)state;
    assert_int_equal(claim(call(), "0.0", 0), -CLAIM_OTHER_VERSION);
    assert_int_equal(claim(call(), MUSTER_VERSION, 2), NO_ANSWER);
    assert_int_equal(claim(call(), MUSTER_VERSION, -1), NO_ANSWER);
    keeper_retire(keeper, 1);
    assert_int_equal(claim(call(), MUSTER_VERSION, 1), -CLAIM_TOO_LATE);
    call(); /* and never speaks */
    keeper_serve(keeper);
    assert_int_equal(claim(call(), MUSTER_VERSION, 0), 0);
}

static void tickets_are_read_back(void **state) {
    (void)state;
    char text[TICKET_TEXT_SIZE];
    struct ticket given = keeper_ticket(keeper, 1), read;
    ticket_write(&given, text);
    assert_true(ticket_read(text, &read));
    assert_memory_equal(&given, &read, sizeof given);
    assert_false(ticket_read("", &read) || ticket_read("1:2:3:", &read) ||
                 ticket_read("-1:2:3:name", &read));
}

#define WITH_KEEPER(test) cmocka_unit_test_setup_teardown(test, open_keeper, close_keeper)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_KEEPER(each_rank_counts_its_own_generations),
        WITH_KEEPER(a_holder_that_does_not_leave_is_noticed),
        WITH_KEEPER(an_abort_is_heard_before_the_exit),
        WITH_KEEPER(wrong_claims_harm_nobody),
        WITH_KEEPER(tickets_are_read_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
