#include "launch/debugger.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "launch/agent.h"
#include "launch/command.h"
#include "launch/loop.h"

enum { RELEASE_CHECK_MS = 20, MPIR_DEBUG_SPAWNED = 1 };

#define FOR_DEBUGGERS __attribute__((used, visibility("default")))

/* The interface fixes these names. */
// NOLINTBEGIN(readability-identifier-naming)
typedef struct {
    char *host_name, *executable_name;
    int pid;
} MPIR_PROCDESC;

FOR_DEBUGGERS MPIR_PROCDESC *volatile MPIR_proctable;
FOR_DEBUGGERS volatile int MPIR_proctable_size, MPIR_being_debugged, MPIR_debug_state;
FOR_DEBUGGERS int MPIR_i_am_starter, MPIR_partial_attach_ok;

FOR_DEBUGGERS void MPIR_Breakpoint(void);

NOINLINE void MPIR_Breakpoint(void) {
    __asm__ volatile("" ::: "memory");
}
// NOLINTEND(readability-identifier-naming)

/* Shared between the agent and the front. */
static struct processes {
    atomic_bool is_complete, is_seen;
    atomic_int pids[]; /* by rank */
} * processes;

void debugger_prepare(void) {
    size_t size = sizeof *processes + (size_t)agent.job.plan.size * sizeof *processes->pids;
    processes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (processes == MAP_FAILED)
        error_fatal("raise `ulimit -v`", "there is no memory for the table of ranks");
}

/* As the ranks' exec found it, if this host has it too. */
static char *executable_of(const struct program *program) {
    struct command command = {0};
    if (command_prepare(&agent.job, program, false, &command) != 0)
        return program->arguments.items[0];
    if (*command.path == '/')
        return memory_copy_text(command.path);
    return memory_format("%s/%s", command.folder ? command.folder : agent.job.folder, command.path);
}

static MPIR_PROCDESC *make_table(void) {
    const struct description *job = &agent.job;
    MPIR_PROCDESC *table = memory_zeroed((size_t)job->plan.size, sizeof *table);
    char *executable = NULL;
    for (const struct job_run *run = job->runs; run < job->runs + job->plan.run_count; run++) {
        if (run == job->runs || run->program != run[-1].program)
            executable = executable_of(&job->programs[run->program]);
        for (int i = 0; i < run->count; i++)
            table[run->first_rank + i] =
                (MPIR_PROCDESC){job->hosts.items[run->host], executable, 0};
    }
    return table;
}

void debugger_publish(void) {
    if (!processes || !processes->is_complete)
        return;
    if (!MPIR_proctable)
        MPIR_proctable = make_table();
    for (int rank = 0; rank < agent.job.plan.size; rank++)
        MPIR_proctable[rank].pid = processes->pids[rank];
    if (processes->is_seen)
        return;
    MPIR_proctable_size = agent.job.plan.size;
    MPIR_debug_state = MPIR_DEBUG_SPAWNED;
    MPIR_Breakpoint();
    processes->is_seen = true;
}

bool debugger_is_present(void) {
    return MPIR_being_debugged;
}

static struct event *release_timer;

static void release_once_seen(void *unused) {
    (void)unused;
    if (processes->is_seen)
        agent_obey(&(struct message){.type = MESSAGE_HOLD, .number = false});
    else
        loop_after(release_timer, RELEASE_CHECK_MS);
}

void debugger_hold_ranks(void) {
    if (!debugger_is_present())
        return;
    agent_obey(&(struct message){.type = MESSAGE_HOLD, .number = true});
    release_timer = loop_timer(release_once_seen, NULL);
    loop_after(release_timer, RELEASE_CHECK_MS);
}

/* Debuggers let SIGCHLD pass without stopping. */
void debugger_hear_processes(const struct message *news) {
    static int known;
    const struct description *job = &agent.job;
    for (const struct job_run *run = job->runs; run < job->runs + job->plan.run_count; run++) {
        if (run->host != news->subject ||
            run->first_local + run->count > (int)(news->size / sizeof(int32_t)))
            continue;
        for (int i = 0; i < run->count; i++) {
            int32_t pid;
            memcpy(&pid, (const char *)news->body + (run->first_local + i) * sizeof pid,
                   sizeof pid);
            known += !atomic_exchange(&processes->pids[run->first_rank + i], pid);
        }
    }
    processes->is_complete = known == job->plan.size;
    if (processes->is_complete)
        kill(getppid(), SIGCHLD);
}
