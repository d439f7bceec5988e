/* The agents' channel downward: the job's description, and the orders after it. */
#include <event2/buffer.h>
#include <signal.h>
#include <unistd.h>

#include "agents.h"
#include "launch/agent.h"
#include "launch/uplink.h"

_Noreturn void __wrap_agent_abandon(void);
enum error __wrap_substitute_prepare(const char *path, bool keep_mpi, char ***environment);

/* It needs an installation. */
enum error __wrap_substitute_prepare(const char *path, bool keep_mpi, char ***environment) {
    (void)path, (void)keep_mpi, (void)environment;
    return ERROR_NONE;
}

/* The end of the input, as opposed to a refusal. */
void __wrap_agent_abandon(void) {
    _exit(0);
}

bool fuzz_read(char *bytes, size_t size) {
    int channel = fuzz_socket(bytes, size);
    dup2(channel, STDIN_FILENO);
    dup2(channel, STDOUT_FILENO);
    uplink_run(NULL, NULL);
}

static void add_opening(const struct description *job) {
    struct evbuffer *bytes = evbuffer_new();
    description_write(job, bytes);
    add_message(MESSAGE_DESCRIPTION, 0, 0, evbuffer_pullup(bytes, -1), evbuffer_get_length(bytes));
    add_message(MESSAGE_HOSTS, 0, 0, (int[]){0}, sizeof(int));
    evbuffer_free(bytes);
}

void fuzz_start(void) {
    static const char cards[2 * (sizeof(struct card) + 8)];
    struct description job = sample_job();
    fuzz_fork_for_each_input();
    add_opening(&job);
    add_message(MESSAGE_HOLD, 0, 1, NULL, 0);
    add_message(MESSAGE_START, 0, 0, cards, sizeof cards);
    add_message(MESSAGE_INPUT, 0, 0, "text", 4);
    add_message(MESSAGE_OUTPUT_CREDIT, 0, 100, NULL, 0);
    add_message(MESSAGE_RELEASE, 0, 0, "k\0v", 4);
    add_message(MESSAGE_QUESTION, 0, 1, NULL, 0);
    add_message(MESSAGE_INSPECT, 0, 1, NULL, 0);
    add_message(MESSAGE_END, 0, 0, NULL, 0);
    add_message(MESSAGE_SIGNAL, 0, SIGKILL, NULL, 0);
    fuzz_seed_added(ACCEPTED_INPUT);
    add_opening(&job);
    add_message(MESSAGE_START, 0, 0, cards, 1);
    fuzz_seed_added(REFUSED_INPUT);
    job.plan.max_local_count = 1;
    add_opening(&job);
    fuzz_seed_added(REFUSED_INPUT);
}
