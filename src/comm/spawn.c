#include "comm/spawn.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/words.h"
#include "boot/boot.h"
#include "comm/brood.h"
#include "comm/connect.h"
#include "comm/ints.h"
#include "comm/port.h"

enum { MOST_PROCESSES = 1 << 24 };

/* The info keys that are options of mpiexec, in the spellings of the standard and of other MPIs. */
static const struct {
    char key[16], option[16];
} keyed_options[] = {
    {"host", "--host"},
    {"hosts", "--host"},
    {"add-host", "--host"},
    {"hostfile", "--hostfile"},
    {"machinefile", "--hostfile"},
    {"add-hostfile", "--hostfile"},
    {"wdir", "--wdir"},
    {"ppn", "--ppn"},
    {"npernode", "--ppn"},
};

static void add_variables(struct words *line, struct info *hints) {
    const char *path = info_find(hints, "path"), *inherited = getenv("PATH");
    if (path)
        words_add(line, memory_format("-x=PATH=%s:%s", path, inherited ? inherited : "/usr/bin"));
    for (const char *next = info_find(hints, "env"); next && *next;) {
        int length = (int)strcspn(next, "\r\n");
        if (length)
            words_add(line, memory_format("-x=%.*s", length, next));
        next += length ? length : 1;
    }
}

static void add_command(struct words *line, const struct spawn_command *command) {
    words_add(line, memory_format("-n=%d", command->size));
    for (size_t i = 0; i < COUNT_OF(keyed_options); i++) {
        const char *value = info_find(command->hints, keyed_options[i].key);
        if (value)
            words_add(line, memory_format("%s=%s", keyed_options[i].option, value));
    }
    add_variables(line, command->hints);
    int count = 0;
    while (command->arguments && command->arguments[count])
        count++;
    words_add(line, memory_format("--words=%d", 1 + count));
    words_add(line, memory_copy_text("--"));
    words_add(line, memory_copy_text(command->program));
    for (int i = 0; i < count; i++)
        words_add(line, memory_copy_text(command->arguments[i]));
}

struct spawning {
    const struct spawn_command *commands;
    int count;
    enum error problem;
    struct brood brood;
    struct known_job *job; /* it has one bond of ours, until the communicator has made its own */
};

static enum error start(struct spawning *spawning, const char *port) {
    struct words line = {0}; /* all on the heap */
    words_add(&line, NULL);
    words_add(&line, memory_copy_text(TETHER_OPTION));
    for (int i = 0; i < spawning->count; i++) {
        if (i)
            words_add(&line, memory_copy_text(":"));
        add_command(&line, &spawning->commands[i]);
    }
    snprintf(spawning->brood.command, sizeof spawning->brood.command, "%s%s",
             spawning->commands[0].program, spawning->count > 1 ? " and others" : "");
    enum error error = brood_start(&spawning->brood, line.items, port);
    for (int i = 0; i < line.count; i++)
        free(line.items[i]);
    free(line.items);
    return error;
}

static enum error await_children(struct spawning *spawning, const char *port,
                                 const struct roster *own, struct roster **theirs) {
    struct brood *brood = &spawning->brood;
    if (port_answer(port, brood->tether, DIALOGUE_FOREVER, own, theirs)) {
        enum error error = brood_explain(brood);
        close(brood->tether);
        return error;
    }
    struct group *children = roster_admit(*theirs);
    brood->job = spawning->job = contact_of(group_process(children, 0))->job;
    group_release(children);
    spawning->job->bonds++;
    brood_watch(brood);
    return ERROR_NONE;
}

static enum error spawn_at_root(void *argument, const struct roster *own, struct roster **theirs) {
    struct spawning *spawning = argument;
    char port[JOB_PORT_NAME_SIZE];
    enum error error = spawning->problem ? spawning->problem : port_open(port);
    if (error)
        return error;
    if (!(error = start(spawning, port)))
        error = await_children(spawning, port, own, theirs);
    port_close(port);
    return error;
}

static enum error count_processes(const struct spawn_command *commands, int count, int *total) {
    int sum = 0;
    for (const struct spawn_command *command = commands; command < commands + count; command++) {
        if (!command->program)
            return error_set(ERROR_ARG, "pass the program's name at the root", "a command is NULL");
        if (command->size < 1 || command->size > MOST_PROCESSES - sum)
            return error_set(ERROR_ARG,
                             "ask for one process or more, and for fewer than 2^24 in all",
                             "maxprocs is %d for %s", command->size, command->program);
        sum += command->size;
    }
    *total = sum;
    return ERROR_NONE;
}

enum error spawn_commands(const struct spawn_command *commands, int count, enum error problem,
                          int root, struct comm *comm, struct comm **result, int *total) {
    *total = 0;
    enum error error = connect_check_root(root, comm);
    if (error)
        return error;
    if (comm->context->rank == root && !problem)
        problem = count_processes(commands, count, total);
    if ((error = ints_bcast(total, 1, root, comm->context)))
        return error;
    struct spawning spawning = {commands, count, problem, .brood.size = *total};
    error = roster_meet(comm->context, root, spawn_at_root, &spawning, comm->errhandler, result);
    if (spawning.job)
        spawning.job->bonds--;
    return error;
}

static enum error call_parent(void *port, const struct roster *own, struct roster **theirs) {
    return port_call(port, DIALOGUE_FOREVER, own, theirs);
}

/* Of the programs that a spawned script runs one after another, the first is the child. */
enum error spawn_meet_parent(void) {
    struct job_plan *plan = &boot_job.segment->plan;
    if (!*plan->parent_port || plan->generation > 0)
        return ERROR_NONE;
    enum error error = roster_meet(comm_world->context, 0, call_parent, plan->parent_port,
                                   comm_world->errhandler, &comm_parent);
    return error ? error : comm_set_name(comm_parent, "MPI_COMM_PARENT");
}
