/* What a parent makes of the bytes that come from a remote shell. */
#include "launch/channel.h"

#include <linux/filter.h>
#include <netinet/in.h>
#include <poll.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/clock.h"
#include "job/socket.h"
#include "launch/description.h"
#include "launch/loop.h"

static char heard[256];

static void note(const char *text, int length) {
    size_t used = strlen(heard);
    snprintf(heard + used, sizeof heard - used, "%.*s|", length, text);
}

static void greeted(void *owner, const char *version) {
    (void)owner;
    note(version, 64);
}

static void received(void *owner, const struct message *message) {
    (void)owner;
    note(message->body, (int)message->size);
}

static void ended(void *owner, enum channel_end end) {
    (void)owner;
    note(end == CHANNEL_CLOSED ? "closed" : end == CHANNEL_GARBLED ? "garbled" : "silent", 8);
}

/* The memory of a channel lasts as long as the process. */
static struct channel *kept(struct channel *channel) {
    static struct channel *volatile channels[16];
    static size_t count;
    return channels[count++ % COUNT_OF(channels)] = channel;
}

static void turn_loop(void) {
    struct event *any = loop_timer(NULL, NULL);
    event_base_loop(event_get_base(any), EVLOOP_NONBLOCK);
    loop_forget(&any);
}

/* All that an agent writes when it sends two messages. */
static size_t record_agent(char bytes[256]) {
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    struct channel *agent =
        kept(channel_open(ends[0], ends[0], &(struct channel_events){NULL, received, ended}, NULL));
    channel_send(agent, &(struct message){.type = MESSAGE_OUTPUT, .size = 3, .body = "one"});
    channel_send(agent, &(struct message){.type = MESSAGE_HEARTBEAT});
    channel_send(agent, &(struct message){.type = MESSAGE_OUTPUT, .size = 3, .body = "two"});
    turn_loop();
    channel_close(agent);
    ssize_t size = read(ends[1], bytes, 256);
    close(ends[1]);
    return (size_t)size;
}

static const char *hear_bytewise(const char *before, const char *after) {
    static const struct channel_events events = {greeted, received, ended};
    char bytes[512];
    int ends[2];
    size_t size = (size_t)snprintf(bytes, 128, "%s", before);
    size += record_agent(bytes + size);
    size += (size_t)snprintf(bytes + size, 128, "%s", after);
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    kept(channel_open(ends[0], ends[0], &events, NULL));
    heard[0] = '\0';
    for (size_t i = 0; i < size && send(ends[1], bytes + i, 1, MSG_NOSIGNAL) == 1; i++)
        turn_loop();
    close(ends[1]);
    turn_loop();
    return heard;
}

static void messages_survive_any_cut_and_any_banner(void **state) {
    (void)state;
    assert_string_equal(hear_bytewise("", ""), MUSTER_VERSION "|one|two|closed|");
    assert_string_equal(hear_bytewise("Welcome to the muster agent 7\nno newline", ""),
                        MUSTER_VERSION "|one|two|closed|");
    assert_string_equal(hear_bytewise("", "You have new mail in /var/mail\n"),
                        MUSTER_VERSION "|one|two|garbled|");
}

enum { SHARED_SIZE = 3000000 };
static int whole_copies;

static void check_copy(void *expected, const struct message *message) {
    assert_int_equal(message->size, SHARED_SIZE);
    assert_memory_equal(message->body, expected, SHARED_SIZE);
    whole_copies++;
}

static void sealed_channels_share_a_large_body(void **state) {
    (void)state;
    static const struct channel_events at_parent = {greeted, received, ended};
    static const struct channel_events at_agent = {NULL, check_copy, ended};
    static char bytes[SHARED_SIZE];
    static struct channel *parents[3], *agents[3];
    struct evbuffer *body = evbuffer_new();
    for (int i = 0; i < SHARED_SIZE; i++)
        bytes[i] = (char)(i % 251);
    evbuffer_add(body, bytes, SHARED_SIZE);
    for (int i = 0; i < 3; i++) {
        int ends[2];
        assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
        parents[i] = channel_open_sealed(&(struct gate_link){.fd = ends[0]}, &at_parent, NULL);
        agents[i] = channel_open_sealed(&(struct gate_link){ends[1], {.is_caller = true}},
                                        &at_agent, bytes);
        channel_send_shared(parents[i], &(struct message){MESSAGE_START, .size = SHARED_SIZE},
                            body);
    }
    evbuffer_free(body);
    for (int turn = 0; turn < SHARED_SIZE && whole_copies < 3; turn++)
        turn_loop();
    assert_int_equal(whole_copies, 3);
    for (int i = 0; i < 3; i++) {
        channel_close(parents[i]);
        channel_close(agents[i]);
    }
}

static void an_agent_that_awaits_the_first_word_notices_a_lost_host(void **state) {
    (void)state;
    static struct channel *agent;
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0), fd = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, length), 0);
    assert_int_equal(listen(listener, 1), 0);
    assert_int_equal(getsockname(listener, (struct sockaddr *)&address, &length), 0);
    assert_int_equal(connect(fd, (struct sockaddr *)&address, length), 0);
    int parent = accept(listener, NULL, NULL);
    agent = channel_open_sealed(&(struct gate_link){fd, {.is_caller = true}},
                                &(struct channel_events){NULL, received, ended}, NULL);
    struct sock_fprog drop_all = {1, &(struct sock_filter)BPF_STMT(BPF_RET | BPF_K, 0)};
    assert_int_equal(setsockopt(parent, SOL_SOCKET, SO_ATTACH_FILTER, &drop_all, sizeof drop_all),
                     0);
    heard[0] = '\0';
    assert_true(socket_await(fd, POLLIN, clock_now() + 60 * SECONDS));
    turn_loop();
    assert_string_equal(heard, "closed|");
    channel_close(agent);
    close(parent);
    close(listener);
}

static void a_description_arrives_whole_or_not_at_all(void **state) {
    (void)state;
    static struct description copies[512]; /* they last as long as the process */
    struct program program = {.arguments = {(char *[]){"p", "", "a b", NULL}, 3, 4}, .folder = "d"};
    struct description job = {
        .plan = {.run_count = 1, .host_count = 1, .size = 5, .max_local_count = 5},
        .runs = &(struct job_run){.count = 5},
        .hosts = {(char *[]){"n1", NULL}, 1, 2},
        .programs = &program,
        .program_count = 1,
        .folder = "/home",
        .agent_path = "/bin/mpiexec",
        .at_terminal = true};
    struct evbuffer *buffer = evbuffer_new();
    description_write(&job, buffer);
    size_t size = evbuffer_get_length(buffer);
    assert_in_range(size, 1, COUNT_OF(copies) - 1);
    for (size_t cut = 0; cut <= size; cut++)
        assert_int_equal(description_read(evbuffer_pullup(buffer, -1), cut, &copies[cut]),
                         cut == size);
    evbuffer_free(buffer);
    const struct description *copy = &copies[size];
    assert_true(copy->at_terminal && !copy->keep_mpi && copy->runs[0].count == 5);
    assert_string_equal(copy->hosts.items[0], "n1");
    assert_string_equal(copy->agent_path, "/bin/mpiexec");
    assert_string_equal(copy->programs[0].arguments.items[2], "a b");
    assert_null(copy->programs[0].arguments.items[3]);
    assert_string_equal(copy->programs[0].folder, "d");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(messages_survive_any_cut_and_any_banner),
        cmocka_unit_test(sealed_channels_share_a_large_body),
        cmocka_unit_test(a_description_arrives_whole_or_not_at_all),
        cmocka_unit_test(an_agent_that_awaits_the_first_word_notices_a_lost_host)};
    setenv("MUSTER_HOST_TIMEOUT", "1", true);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
