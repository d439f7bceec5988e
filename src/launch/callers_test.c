/* Only an agent with mpiexec's contact gets through its gate, and strangers cannot keep it out. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "job/posting.h"
#include "job/socket.h"
#include "launch/callers.h"

#define PATIENCE (60 * SECONDS)
enum { SILENT_STRANGERS = 200 };

/* Runs in a child, and returns its exit status. */
static int call(const char *contact) {
    struct card *card = memory_zeroed(card_size(1), 1);
    struct job_plan keys;
    struct gate_link link;
    int64_t start = clock_now();
    if (!posting_read(contact, card, 1, &keys))
        return 1;
    for (int i = 0; i < SILENT_STRANGERS; i++)
        if (socket_connect(card->addresses[0].bytes, card->ports[0], start + PATIENCE) < 0)
            return 2;
    keys.secret[0] ^= 1;
    if (!callers_call(posting_write(card, 1, &keys), "stranger", start, &link))
        return 3;
    while (callers_call(contact, "agent", start, &link))
        if (!socket_back_off(start, start + PATIENCE))
            return 4;
    bool sent = seal_send(&link.seal, link.fd, "first", 5, start + PATIENCE);
    link.seal.sent--; /* as if the record were played again */
    return sent && seal_send(&link.seal, link.fd, "first", 5, start + PATIENCE) ? 0 : 5;
}

static void the_agent_alone_is_admitted(void **state) {
    (void)state;
    struct gate *gate;
    struct gate_link link = {.fd = -1};
    char *contact, note[GATE_NOTE_SIZE] = "";
    int64_t deadline = clock_now() + PATIENCE;
    assert_int_equal(callers_open(1, &gate, &contact), ERROR_NONE);
    pid_t child = fork();
    if (child == 0)
        _exit(call(contact));
    while (!gate_admit(gate, &link, note))
        assert_true(socket_await(gate_fd(gate), POLLIN, deadline));
    assert_string_equal(note, "agent");
    char *text = seal_receive(&link.seal, link.fd, &(size_t){0}, deadline);
    assert_string_equal(text, "first");
    assert_null(seal_receive(&link.seal, link.fd, &(size_t){0}, deadline));
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    contact[20] = '\0';
    assert_int_equal(callers_call(contact, "cut short", deadline, &link), ERROR_ARG);
    gate_close(gate);
    free(text);
    free(contact);
}

/* Runs in a child: calls until it believes that it is in, as an agent does. */
static int call_until_in(const char *contact) {
    struct gate_link link;
    int64_t start = clock_now();
    while (callers_call(contact, "agent", start, &link))
        if (!socket_back_off(start, start + PATIENCE))
            return 1;
    return 0;
}

static void an_agent_that_is_slow_to_prove_itself_outlasts_a_crowd(void **state) {
    (void)state;
    struct gate *gate;
    struct gate_link link;
    struct card *card = memory_zeroed(card_size(1), 1);
    char *contact, note[GATE_NOTE_SIZE] = "";
    int64_t deadline = clock_now() + PATIENCE;
    assert_int_equal(callers_open(1, &gate, &contact), ERROR_NONE);
    assert_true(posting_read(contact, card, 1, NULL));
    pid_t child = fork();
    if (child == 0)
        _exit(call_until_in(contact));
    assert_true(socket_await(gate_fd(gate), POLLIN, deadline));
    assert_false(gate_admit(gate, &link, note)); /* accepts it */
    assert_true(socket_await(gate_fd(gate), POLLIN, deadline));
    kill(child, SIGSTOP);
    waitpid(child, NULL, WUNTRACED);
    for (int i = 0; i < SILENT_STRANGERS; i++) {
        assert_true(socket_connect(card->addresses[0].bytes, card->ports[0], deadline) >= 0);
        assert_false(gate_admit(gate, &link, note));
    }
    kill(child, SIGCONT);
    while (!gate_admit(gate, &link, note))
        assert_true(socket_await(gate_fd(gate), POLLIN, deadline));
    assert_string_equal(note, "agent");
    waitpid(child, NULL, 0);
    gate_close(gate);
    free(contact);
    free(card);
}

static void too_few_files_for_the_agents_are_named_at_once(void **state) {
    (void)state;
    assert_int_equal(callers_open(INT32_MAX, &(struct gate *){0}, &(char *){0}), ERROR_OTHER);
    assert_non_null(strstr(error_fix(), "open files"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_agent_alone_is_admitted),
        cmocka_unit_test(an_agent_that_is_slow_to_prove_itself_outlasts_a_crowd),
        cmocka_unit_test(too_few_files_for_the_agents_are_named_at_once)};
    setenv("MUSTER_INTERFACES", "127.0.0.1", 1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
