#include "launch/agent.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launch/allocation.h"
#include "launch/branches.h"
#include "launch/descendants.h"
#include "launch/errand.h"
#include "launch/front.h"
#include "launch/input.h"
#include "launch/loop.h"
#include "launch/output.h"
#include "launch/pmi_store.h"
#include "launch/ranks.h"
#include "launch/sentry.h"
#include "launch/signals.h"
#include "launch/spawn.h"

/* How long what the ranks leave behind, such as a tee, has to end by itself. */
enum { LINGER_MS = 500 };

struct agent agent;

static enum { IDLE, RUNNING, ENDING, KILLING, FINISHED } state;
static int signals;
static struct event *signal_event, *check_event;

void agent_abandon(void) {
    descendants_end(NULL);
    _exit(1);
}

static void stop_lingering(void *unused) {
    (void)unused;
    if (state == RUNNING)
        state = KILLING;
    agent_check();
}

void agent_check(void) {
    event_active(check_event, EV_TIMEOUT, 0);
}

static bool is_spared(pid_t pid) {
    return branches_need_process(pid) || errand_has_process(pid);
}

static void check(void *unused) {
    (void)unused;
    static bool is_lingering;
    if (state == IDLE || state == FINISHED)
        return;
    bool is_killing = state == KILLING && descendants_kill(is_spared) > 0;
    if (is_killing || ranks_are_active() || branches_are_active() || errand_is_running())
        return;
    if (state != KILLING && descendants_exist()) {
        if (!is_lingering)
            loop_once(LINGER_MS, stop_lingering);
        is_lingering = true;
        return;
    }
    state = FINISHED;
    output_drain();
    agent.role->finished();
}

static void reap(void) {
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
        if (!ranks_reap(pid, status))
            branches_reap(pid, status);
    agent_check();
}

static void take_signal(void *unused) {
    (void)unused;
    int number = signals_next(signals);
    if (number == SIGCHLD)
        reap();
    else if (number)
        agent.role->signalled(number);
}

static void end_on_fatal_error(void) {
    descendants_end(NULL);
}

void agent_open(const struct agent_role *role, bool relays_input) {
    agent.role = role;
    loop_open();
    spawn_raise_file_limit();
    signals = front_split(relays_input);
    error_on_fatal(end_on_fatal_error);
    signal_event = loop_reader(signals, take_signal, NULL);
    event_add(signal_event, NULL);
    check_event = loop_timer(check, NULL);
    allocation_watch_script();
}

void agent_begin(const int *others, int other_count) {
    state = RUNNING;
    branches_start(others, other_count);
    if (agent.host >= 0 && state == RUNNING)
        ranks_prepare();
    agent_check();
}

void agent_obey(const struct message *order) {
    if (order->type == MESSAGE_INPUT) {
        if (agent.job.input_rank == INPUT_TO_ALL)
            branches_send(order);
        if (!branches_send_input(order))
            input_deliver(order);
        return;
    }
    branches_send(order);
    if (order->type == MESSAGE_START && agent.host >= 0 && state == RUNNING) {
        ranks_start(order->body);
    } else if (order->type == MESSAGE_END && state == RUNNING) {
        state = ENDING;
        ranks_cancel();
        branches_cancel();
    } else if (order->type == MESSAGE_RELEASE) {
        pmi_store_release(order);
    } else if (order->type == MESSAGE_SIGNAL) {
        ranks_signal(order->number);
        if (order->number == SIGKILL && state == ENDING) {
            state = KILLING;
            branches_hurry();
        }
    } else if (agent.host >= 0 && state != FINISHED) {
        sentry_obey(order);
    }
    agent_check();
}

void agent_resume(enum stream stream) {
    if (agent.role->is_congested(stream))
        return;
    output_resume(stream);
    branches_give_credit(stream);
}

void agent_fail(const struct report *report, const char *place, bool ends_job) {
    struct failure failure = {.report = *report};
    snprintf(failure.place, sizeof failure.place, "%s", place);
    agent.role->hear(&(struct message){
        .type = MESSAGE_FAILURE, .number = ends_job, .size = sizeof failure, .body = &failure});
}

void agent_fail_on(int host, int status, const char *what, const char *cause, const char *fix) {
    struct report report;
    char place[CARD_NAME_SIZE + 8];
    report_fill(&report, status, what, NULL, cause, fix);
    snprintf(place, sizeof place, " on %s", agent.job.hosts.items[host]);
    agent_fail(&report, place, true);
}
