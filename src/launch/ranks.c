#include "launch/ranks.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uthash.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/settings.h"
#include "job/abstract.h"
#include "job/adapter.h"
#include "job/keeper.h"
#include "job/network.h"
#include "job/process.h"
#include "launch/agent.h"
#include "launch/binding.h"
#include "launch/command.h"
#include "launch/counter.h"
#include "launch/ending.h"
#include "launch/environment.h"
#include "launch/input.h"
#include "launch/inspection.h"
#include "launch/loop.h"
#include "launch/output.h"
#include "launch/pmi_server.h"
#include "launch/sentry.h"
#include "launch/spawn.h"

enum {
    STARTING_TURN_MS = 250,  /* then the loop gets a turn, for heartbeats and signals */
    WRAPPER_STATUS_MS = 250, /* how long a script has to pass on how its MPI program died */
};

struct rank {
    int number;
    const struct job_run *run;
    pid_t pid; /* 0 unless it runs */
    pid_t first_pid;
    UT_hash_handle hh;
};

static struct {
    struct job_plan plan;
    struct rank *ranks, *by_pid;
    struct command *commands; /* by program */
    int *listeners;
    struct keeper *keeper;
    struct event *claims;
    int no_input;
    int started, to_start;
    struct binding binding;
    bool serves_pmi, is_held;
    int most_claims, fewest_claims; /* that we have reported */
} host = {.fewest_claims = INT32_MAX};

static const char *host_name(void) {
    return agent.job.hosts.items[agent.host];
}

static void fail_here(const char *what) {
    agent_fail_on(agent.host, 1, what, error_cause(), error_fix());
}

static void fail_to_start(const struct job_run *run, int first_rank, int status) {
    const char *name = agent.job.programs[run->program].arguments.items[0];
    name = *name ? name : "a program";
    int last_rank = run->first_rank + run->count - 1;
    char *what =
        first_rank == last_rank
            ? memory_format("could not start %s for rank %d", name, first_rank)
            : memory_format("could not start %s for ranks %d-%d", name, first_rank, last_rank);
    agent_fail_on(agent.host, status, what, error_cause(), error_fix());
    free(what);
}

static void report_claims(enum message_type type, int local, int claims) {
    agent.role->hear(
        &(struct message){.type = type, .subject = host.ranks[local].number, .number = claims});
}

static void on_claimed(int local, int generation) {
    if (generation < host.most_claims)
        return;
    host.most_claims = generation + 1;
    report_claims(MESSAGE_CLAIMED, local, host.most_claims);
}

static void report_ending(const struct rank *rank, int status, struct keeper_history history) {
    struct report report;
    enum ending ending = ending_judge(rank->number, status, history, &report);
    if (ending == ENDING_CLEAN)
        return;
    char *place = memory_format(" on %s", host_name());
    agent_fail(&report, place, ending == ENDING_FATAL);
    free(place);
    if (WIFSIGNALED(status) && WCOREDUMP(status))
        inspection_of_crash(host.commands[rank->run->program].folder, report.status);
}

static void give_up_on_status(void *argument) {
    const struct rank *rank = argument;
    /* A process closes its files before it has ended, and a device's may take seconds. */
    if (rank->pid && !process_is_exiting(rank->pid))
        report_ending(rank, 0, (struct keeper_history){.claims = 1, .unfinished = true});
}

static void on_vanished(int local) {
    static struct event *timer; /* the first such rank ends the job, one way or the other */
    if (timer)
        return;
    timer = loop_timer(give_up_on_status, &host.ranks[local]);
    loop_after(timer, WRAPPER_STATUS_MS);
}

static void on_aborted(int local, const struct report *report) {
    char *place = memory_format(" on rank %d on %s", host.ranks[local].number, host_name());
    agent_fail(report, place, true);
    free(place);
}

static void on_keeper_failed(void) {
    fail_here("ranks could not join the job");
}

static void serve_claims(void *unused) {
    (void)unused;
    keeper_serve(host.keeper);
}

/* For a process whose wrapper has cleared the environment. */
static void reissue_ticket(int fd) {
    pid_t leader = getpgid(abstract_peer(fd).pid);
    const struct rank *rank;
    HASH_FIND_INT(host.by_pid, &leader, rank);
    if (rank) {
        char text[TICKET_TEXT_SIZE];
        struct ticket ticket = keeper_ticket(host.keeper, (int)(rank - host.ranks));
        ticket_write(&ticket, text);
        claim_send(fd, text, strlen(text), NULL, 0);
    }
    close(fd);
}

static bool is_sent_input(int rank) {
    return agent.job.input_rank == INPUT_TO_ALL ||
           (agent.job.input_rank == rank && !agent.role->is_root);
}

static bool prepare_run(const struct job_run *run) {
    for (int i = 0; i < run->count; i++)
        host.ranks[run->first_local + i] = (struct rank){.number = run->first_rank + i, .run = run};
    for (int rank = run->first_rank; rank < run->first_rank + run->count; rank++)
        if (is_sent_input(rank))
            input_expect(rank);
    host.plan.local_count += run->count;
    struct command *command = &host.commands[run->program];
    int status = command->path ? 0
                               : command_prepare(&agent.job, &agent.job.programs[run->program],
                                                 !agent.role->is_root, command);
    if (status)
        fail_to_start(run, run->first_rank, status);
    return status == 0;
}

static void announce_ready(void) {
    const struct job_plan *plan = &host.plan;
    size_t size = plan->networked ? card_size(plan->local_count) : 0;
    struct card *card = memory_zeroed(size, 1);
    locked_memory_raise(); /* for the ranks: adapters and GPUs lock memory */
    host.listeners = memory_zeroed((size_t)plan->local_count, sizeof *host.listeners);
    if (size && network_open(plan->local_count, plan->host_count == 1, card, host.listeners)) {
        fail_here("could not set up the network");
    } else {
        if (size) /* messages name a host as the user did */
            snprintf(card->name, sizeof card->name, "%s", host_name());
        agent.role->hear(&(struct message){
            .type = MESSAGE_READY, .subject = agent.host, .size = (uint32_t)size, .body = card});
    }
    free(card);
}

static bool bind_ranks(void) {
    if (binding_make(&agent.job, agent.host, !agent.role->is_root, &host.binding)) {
        agent_fail_on(agent.host, 2, "could not place the ranks", error_cause(), error_fix());
        return false;
    }
    host.plan.crowded = host.binding.mapping.is_crowded;
    if (host.binding.report)
        agent.role->hear(&(struct message){.type = MESSAGE_OUTPUT,
                                           .stream = STREAM_ERRORS,
                                           .subject = -1,
                                           .size = (uint32_t)strlen(host.binding.report),
                                           .body = host.binding.report});
    return true;
}

void ranks_prepare(void) {
    const struct description *job = &agent.job;
    host.plan = job->plan;
    host.plan.host = agent.host;
    host.ranks = memory_zeroed((size_t)job->plan.max_local_count, sizeof *host.ranks);
    host.commands = memory_zeroed((size_t)job->program_count, sizeof *host.commands);
    host.serves_pmi = job->keep_mpi || job->agents_share_hosts;
    host.to_start = 1; /* a host that fails here waits for the order to end */
    for (const struct job_run *run = job->runs; run < job->runs + job->plan.run_count; run++)
        if (run->host == agent.host && !prepare_run(run))
            return;
    if (!bind_ranks())
        return;
    host.to_start = host.plan.local_count;
    announce_ready();
}

static int open_input(const struct rank *rank) {
    if (is_sent_input(rank->number))
        return input_open(rank->number);
    if (rank->number == agent.job.input_rank)
        return STDIN_FILENO;
    if (!host.no_input)
        host.no_input = open("/dev/null", O_RDONLY | O_CLOEXEC);
    return host.no_input;
}

/* The numbers of a list that the job was given keep their meaning. Ours follow the PCI bus. */
static void show_gpus(struct words *environment, const char *gpus) {
    if (!host.binding.mapping.visible_gpus)
        environment_assign(environment, "CUDA_DEVICE_ORDER=PCI_BUS_ID");
    environment_assign(environment, memory_format("CUDA_VISIBLE_DEVICES=%s", gpus));
}

/* Returns 0 or an errno. */
static int start_rank(int local) {
    struct rank *rank = &host.ranks[local];
    struct command *command = &host.commands[rank->run->program];
    struct rank_identity identity = {rank->number, host.plan.size, host.plan.local_count,
                                     keeper_ticket(host.keeper, local)};
    const struct cpus *cpus = &host.binding.mapping.tenants[local].cpus;
    if (host.binding.mapping.tenants[local].gpus)
        show_gpus(&command->environment, host.binding.mapping.tenants[local].gpus);
    int common_count = command->environment.count;
    environment_add_identity(&command->environment, &identity);
    char pmi_entry[32];
    int pmi = host.serves_pmi ? pmi_server_connect(local, rank->number, rank->run->program) : 0;
    if (pmi < 0)
        return errno;
    if (pmi) {
        snprintf(pmi_entry, sizeof pmi_entry, "PMI_FD=%d", pmi);
        words_add(&command->environment, pmi_entry);
    }
    command->environment.count = common_count;
    struct spawn spawn = {.path = command->path,
                          .arguments = agent.job.programs[rank->run->program].arguments.items,
                          .environment = command->environment.items,
                          .folder = command->folder,
                          .streams = {open_input(rank), -1, -1},
                          .inherited = pmi ? pmi : identity.ticket.door,
                          .cpus = host.binding.sets_cpus ? cpus : NULL};
    for (int fd = 1; fd < 3 && spawn.streams[fd - 1] >= 0; fd++)
        spawn.streams[fd] =
            fd == 2 && setting_number(SETTING_MERGE_STDERR_TO_STDOUT)
                ? fcntl(spawn.streams[1], F_DUPFD_CLOEXEC, 0)
                : output_open(rank->number, fd == 1 ? STREAM_OUTPUT : STREAM_ERRORS);
    pid_t pid = spawn.streams[2] < 0 ? -1 : spawn_start(&spawn);
    int failure = pid < 0 ? errno : 0;
    for (int fd = 0; fd < 3; fd++)
        if (spawn.streams[fd] > STDIN_FILENO && spawn.streams[fd] != host.no_input)
            close(spawn.streams[fd]);
    if (pmi)
        close(pmi);
    if (pid > 0) {
        rank->pid = rank->first_pid = pid;
        HASH_ADD_INT(host.by_pid, pid, rank);
    }
    return failure;
}

static void start_some(void *unused) {
    (void)unused;
    int64_t turn_end = clock_now() + STARTING_TURN_MS * MILLISECONDS;
    while (host.to_start > 0) {
        const struct rank *rank = &host.ranks[host.started];
        int failure = start_rank(host.started++);
        if (failure) {
            fail_to_start(rank->run, rank->number,
                          command_explain(&host.commands[rank->run->program], failure));
            return;
        }
        if (--host.to_start > 0 && clock_now() > turn_end) {
            loop_once(0, start_some);
            return;
        }
    }
}

void ranks_start(const void *cards) {
    static char name[KEEPER_NAME_SIZE];
    const struct job_plan *plan = &host.plan;
    if (!host.listeners || host.keeper) /* we never said that we were ready, or have started */
        return;
    uint64_t unguessable = plan->id; /* other users may have seen the id, in the name of the desk */
    (void)!getentropy(&unguessable, sizeof unguessable);
    snprintf(name, sizeof name, "muster.%u.%" PRIx64 ".%d", geteuid(), unguessable, agent.host);
    size_t size = plan->networked ? plan->host_count * card_size(plan->max_local_count) : 0;
    static struct keeper_setup setup = {
        .name = name, .events = {on_claimed, on_vanished, on_aborted, on_keeper_failed}};
    setup.plan = *plan;
    setup.runs = agent.job.runs;
    setup.cards = memory_duplicate(cards, size);
    setup.listeners = host.listeners;
    setup.nodes = binding_nodes(&host.binding);
    if (keeper_open(&setup, &host.keeper)) {
        on_keeper_failed();
        return;
    }
    if (host.serves_pmi)
        pmi_server_open(plan->local_count, &setup.events);
    else
        counter_open(ticket_office_name(getpid(), (char[KEEPER_NAME_SIZE]){0}), reissue_ticket);
    host.claims = loop_reader(keeper_fd(host.keeper), serve_claims, NULL);
    ranks_hold(host.is_held);
    sentry_start();
    start_some(NULL);
}

void ranks_cancel(void) {
    host.to_start = 0;
}

void ranks_signal(int number) {
    for (const struct rank *rank = host.by_pid; rank; rank = rank->hh.next)
        if (kill(-rank->pid, number) != 0)
            kill(rank->pid, number); /* it has left its group */
}

bool ranks_are_active(void) {
    return host.to_start > 0 || host.by_pid;
}

bool ranks_reap(pid_t pid, int status) {
    struct rank *rank;
    HASH_FIND_INT(host.by_pid, &pid, rank);
    if (!rank)
        return false;
    HASH_DEL(host.by_pid, rank);
    rank->pid = 0;
    int local = (int)(rank - host.ranks);
    struct keeper_history history =
        host.serves_pmi ? pmi_server_retire(local) : keeper_retire(host.keeper, local);
    report_ending(rank, status, history);
    if (history.claims < host.fewest_claims) {
        host.fewest_claims = history.claims;
        report_claims(MESSAGE_EXITED, local, history.claims);
    }
    if (!ranks_are_active())
        sentry_stop();
    return true;
}

void ranks_hold(bool is_held) {
    host.is_held = is_held;
    if (host.claims && is_held)
        event_del(host.claims);
    else if (host.claims)
        event_add(host.claims, NULL);
}

struct segment *ranks_segment(void) {
    return host.keeper ? keeper_segment(host.keeper) : NULL;
}

int ranks_count(void) {
    return host.plan.local_count;
}

static pid_t holder_of(int local) {
    return host.keeper ? keeper_holder(host.keeper, local) : 0;
}

int ranks_joined(void) {
    int joined = 0;
    for (int local = 0; local < ranks_count(); local++)
        joined += holder_of(local) != 0;
    return joined;
}

int ranks_number(int local) {
    return host.ranks[local].number;
}

pid_t ranks_process(int local) {
    return host.ranks[local].pid && holder_of(local) ? holder_of(local) : host.ranks[local].pid;
}

pid_t ranks_first_process(int local) {
    return host.ranks[local].first_pid;
}
