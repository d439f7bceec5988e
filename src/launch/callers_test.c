/* Only an agent with mpiexec's contact gets through its gate, and strangers cannot keep it out. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "job/network.h"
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

/* Lets the gate work until it has answered on fd, and returns the size of that answer. */
static ssize_t await_answer(struct gate *gate, int fd, int64_t deadline) {
    char bytes[GATE_ENVELOPE_SIZE];
    struct pollfd waits[] = {{fd, POLLIN, 0}, {gate_fd(gate), POLLIN, 0}};
    while (poll(waits, 2, PATIENCE / MILLISECONDS) > 0 && !waits[0].revents)
        assert_false(gate_admit(gate, &(struct gate_link){0}, (char[GATE_NOTE_SIZE]){0}));
    return socket_receive_some(fd, bytes, sizeof bytes, deadline);
}

static int say_to(const struct card *card, const char *bytes, size_t size, int64_t deadline) {
    int fd = socket_connect(card->addresses[0].bytes, card->ports[0], deadline);
    assert_true(socket_send(fd, bytes, size, deadline));
    return fd;
}

/* What an agent sends while it is let in: its envelope, then its proof. */
struct recording {
    char envelope[GATE_ENVELOPE_SIZE], proof[32];
};

/* Runs in a child, and passes on one call. It fails for an agent that has tired of waiting. */
static int tap(int listener, const struct card *card, struct recording *recording) {
    char challenge[48];
    int64_t deadline = clock_now() + PATIENCE;
    int agent = socket_await(listener, POLLIN, deadline) ? accept(listener, NULL, NULL) : -1;
    if (!socket_receive(agent, recording->envelope, sizeof recording->envelope, deadline))
        return 1;
    int fd = say_to(card, recording->envelope, sizeof recording->envelope, deadline);
    return !socket_receive(fd, challenge, sizeof challenge, deadline) ||
           !socket_send(agent, challenge, sizeof challenge, deadline) ||
           !socket_receive(agent, recording->proof, sizeof recording->proof, deadline) ||
           !socket_send(fd, recording->proof, sizeof recording->proof, deadline);
}

static void record_a_call(struct gate *gate, const struct card *card, const struct job_plan *keys,
                          struct recording *recording) {
    struct card *detour = memory_zeroed(card_size(1), 1);
    int listener;
    assert_int_equal(network_open(1, false, detour, &listener), ERROR_NONE);
    pid_t children[2];
    if ((children[0] = fork()) == 0)
        _exit(call_until_in(posting_write(detour, 1, keys)));
    if ((children[1] = fork()) == 0) {
        for (int calls = 0; calls < 5 && tap(listener, card, recording); calls++)
            continue;
        _exit(0);
    }
    while (!gate_admit(gate, &(struct gate_link){0}, (char[GATE_NOTE_SIZE]){0}))
        assert_true(socket_await(gate_fd(gate), POLLIN, clock_now() + PATIENCE));
    waitpid(children[0], NULL, 0);
    waitpid(children[1], NULL, 0);
    free(detour);
}

static void a_recorded_call_neither_gets_in_nor_piles_up(void **state) {
    (void)state;
    struct gate *gate;
    struct job_plan keys;
    struct card *card = memory_zeroed(card_size(1), 1);
    struct recording *recording =
        mmap(NULL, sizeof *recording, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    char *contact;
    assert_int_equal(callers_open(1, &gate, &contact), ERROR_NONE);
    assert_true(posting_read(contact, card, 1, &keys));
    record_a_call(gate, card, &keys, recording);
    int64_t deadline = clock_now() + PATIENCE;
    int first = say_to(card, recording->envelope, sizeof recording->envelope, deadline);
    assert_true(await_answer(gate, first, deadline) > 0);
    int second = say_to(card, recording->envelope, sizeof recording->envelope, deadline);
    assert_int_equal(await_answer(gate, second, deadline), -1);
    assert_true(socket_send(first, recording->proof, sizeof recording->proof, deadline));
    assert_int_equal(await_answer(gate, first, deadline), -1);
    assert_int_equal(errno, ECONNRESET);
    gate_close(gate);
    free(contact);
    free(card);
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
        cmocka_unit_test(a_recorded_call_neither_gets_in_nor_piles_up),
        cmocka_unit_test(an_agent_that_is_slow_to_prove_itself_outlasts_a_crowd),
        cmocka_unit_test(too_few_files_for_the_agents_are_named_at_once)};
    setenv("MUSTER_INTERFACES", "127.0.0.1", 1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
