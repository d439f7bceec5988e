#include "launch/front.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/memory.h"
#include "job/report.h"
#include "launch/debugger.h"
#include "launch/descendants.h"
#include "launch/signals.h"
#include "launch/spawn.h"
#include "launch/this_host.h"

enum { FOREGROUND_CHECK_MS = 100 };

static struct {
    int pipe; /* -1 when there is nothing to relay */
    size_t start, end;
    bool is_in_background;
    char bytes[64 << 10];
} relay;

/* Children that the process had before it became mpiexec, such as the tee of `> >(tee log)`. */
static pid_t *strangers;
static size_t stranger_count;

static void note_stranger(pid_t pid) {
    strangers = memory_resize(strangers, stranger_count + 1, sizeof *strangers);
    strangers[stranger_count++] = pid;
}

static bool is_stranger(pid_t pid) {
    for (size_t i = 0; i < stranger_count; i++)
        if (strangers[i] == pid)
            return true;
    return false;
}

static struct pollfd relay_wait(void) {
    if (relay.start < relay.end)
        return (struct pollfd){relay.pipe, POLLOUT, 0};
    return (struct pollfd){relay.pipe < 0 || relay.is_in_background ? -1 : STDIN_FILENO, POLLIN, 0};
}

static void relay_step(void) {
    bool writes = relay.start < relay.end;
    ssize_t size = writes ? write(relay.pipe, relay.bytes + relay.start, relay.end - relay.start)
                          : read(STDIN_FILENO, relay.bytes, sizeof relay.bytes);
    if (size > 0) {
        relay.start = writes ? relay.start + (size_t)size : 0;
        relay.end = writes ? relay.end : (size_t)size;
    } else if (size < 0 && errno == EIO && tcgetpgrp(STDIN_FILENO) > 0) {
        relay.is_in_background = true; /* what is typed now is meant for the shell */
    } else if (size == 0 || errno != EAGAIN) {
        close(relay.pipe);
        relay.pipe = -1;
    }
}

static void exit_if_agent_did(pid_t agent) {
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG)) != agent)
        if (pid <= 0)
            return;
    if (WIFEXITED(status))
        signals_exit(WEXITSTATUS(status));
    descendants_end(is_stranger);
    struct report report;
    char *cause = memory_format("it was killed by %s", signal_describe(WTERMSIG(status)));
    report_fill(&report, 128 + WTERMSIG(status), "the job's agent died", NULL, cause, NULL);
    report_print(&report, memory_format(" on %s", this_host_name()));
    _exit(report.status);
}

_Noreturn static void stand_in_front(pid_t agent, int signals) {
    for (;;) {
        struct pollfd waits[] = {{signals, POLLIN, 0}, relay_wait()};
        poll(waits, COUNT_OF(waits), relay.is_in_background ? FOREGROUND_CHECK_MS : -1);
        relay.is_in_background = false;
        int number = waits[0].revents ? signals_next(signals) : 0;
        if (number == SIGCHLD)
            exit_if_agent_did(agent);
        else if (number)
            signals_relay(agent, number);
        else if (waits[1].revents)
            relay_step();
        if (number == SIGCHLD)
            debugger_publish();
        if (number == SIGTSTP)
            raise(SIGSTOP);
    }
}

int front_split(bool relays_input) {
    int signals = signals_open();
    int ends[2] = {-1, -1};
    if (descendants_exist())
        descendants_visit_children(note_stranger);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t front = getpid();
    pid_t agent = relays_input && pipe2(ends, O_CLOEXEC) ? -1 : fork();
    if (agent < 0)
        error_fatal(spawn_limit_fix(errno), "the job's agent cannot start: %s", strerror(errno));
    if (agent > 0) {
        relay.pipe = ends[1];
        if (relays_input) {
            close(ends[0]);
            fcntl(relay.pipe, F_SETFL, O_NONBLOCK);
        }
        stand_in_front(agent, signals);
    }
    setpgid(0, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGNAL_FRONT_DIED);
    if (getppid() != front)
        _exit(1);
    if (relays_input) {
        dup2(ends[0], STDIN_FILENO);
        close(ends[0]);
        close(ends[1]);
    }
    return signals;
}
