#include "launch/desk.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "job/claim.h"
#include "launch/agent.h"
#include "launch/counter.h"
#include "launch/diagnosis.h"
#include "launch/loop.h"

struct visitor {
    int fd;
    struct event *request;
};

static int64_t opened_at;

static void dismiss(struct visitor *visitor) {
    close(visitor->fd);
    free(visitor);
}

static void send_view(const char *lines, void *visitor) {
    if (!*lines)
        lines = "  No rank has started: mpiexec is waiting for its hosts.\n";
    send(((struct visitor *)visitor)->fd, lines, strnlen(lines, DESK_VIEW_SIZE), MSG_NOSIGNAL);
    dismiss(visitor);
}

static void hear_visitor(void *argument) {
    struct visitor *visitor = argument;
    char request;
    loop_forget(&visitor->request);
    if (recv(visitor->fd, &request, 1, 0) > 0)
        diagnosis_view(send_view, visitor);
    else
        dismiss(visitor);
}

static void add_word(struct desk_greeting *greeting, const char *word) {
    size_t length = strlen(greeting->command);
    snprintf(greeting->command + length, sizeof greeting->command - length, "%s%s",
             length ? " " : "", word);
}

static bool greet(int fd) {
    const struct description *job = &agent.job;
    struct desk_greeting greeting = {getppid(), job->plan.size, job->plan.host_count,
                                     (int32_t)((clock_now() - opened_at) / SECONDS), ""};
    for (int program = 0; program < job->program_count; program++) {
        if (program)
            add_word(&greeting, ":");
        for (char **word = job->programs[program].arguments.items; *word; word++)
            add_word(&greeting, *word);
    }
    return send(fd, &greeting, sizeof greeting, MSG_NOSIGNAL) > 0;
}

static void admit(int fd) {
    if (!greet(fd)) {
        close(fd);
        return;
    }
    struct visitor *visitor = memory_allocate(sizeof *visitor);
    *visitor = (struct visitor){fd, loop_reader(fd, hear_visitor, visitor)};
    event_add(visitor->request, NULL);
}

void desk_open(void) {
    char name[KEEPER_NAME_SIZE];
    snprintf(name, sizeof name, DESK_NAME_START "%" PRIx64, geteuid(), agent.job.plan.id);
    opened_at = clock_now();
    counter_open(name, admit);
}
