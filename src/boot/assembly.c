#include "boot/assembly.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "boot/roll.h"
#include "boot/ticket.h"
#include "job/keeper.h"
#include "job/network.h"
#include "job/plan.h"
#include "job/posting.h"
#include "job/socket.h"

#define SEARCH_AFTER (250 * MILLISECONDS) /* before that, the keeper is most likely just late */

struct assembly {
    const struct launcher *launcher;
    const struct task *task;
    char name[KEEPER_NAME_SIZE];
    bool spans_hosts;
    /* The rest is the keeper's. */
    struct keeper_setup setup;
    struct keeper *keeper;
    struct roster roster;
    struct card *card, *first_card; /* its own, and that of the host with rank 0 */
    int *listeners;
};

/* What the keeper has told us; its events carry no argument. */
static struct {
    bool *has_claimed;
    int count;
    bool failed;
} claims;

static void on_claimed(int local, int generation) {
    (void)generation;
    claims.count += !claims.has_claimed[local];
    claims.has_claimed[local] = true;
}

static void on_failed(void) {
    claims.failed = true;
}

static enum error damaged_card(const struct launcher *launcher, int keeper) {
    return error_set(ERROR_OTHER, "let every host run the same version of Muster",
                     "the addresses that rank %d shared through %s cannot be read", keeper,
                     launcher->name);
}

enum error assembly_fetch_card(const struct launcher *launcher, const struct task *task,
                               struct segment *segment, int host) {
    int keeper = segment_first_rank_on(segment, host);
    char *posting = NULL;
    enum error error = launcher->fetch(task, host, keeper, &posting);
    if (!error &&
        !posting_read(posting, segment_card(segment, host), segment->plan.max_local_count, NULL))
        error = damaged_card(launcher, keeper);
    free(posting);
    return error;
}

/* It listens from here on, so that the other ranks can wait for it without polling. */
static enum error open_keeper(struct assembly *assembly) {
    const struct task *task = assembly->task;
    struct job_plan *plan = &assembly->setup.plan;
    int count = task->place.local_count;
    assembly->card = memory_zeroed(card_size(count), 1);
    assembly->listeners = memory_zeroed((size_t)count, sizeof(int));
    assembly->setup =
        (struct keeper_setup){.name = assembly->name,
                              .plan = {.size = task->size,
                                       .universe_size = (int)max64(task->universe_size, task->size),
                                       .local_count = count},
                              .listeners = assembly->listeners,
                              .events = {.claimed = on_claimed, .failed = on_failed}};
    enum error error = plan_start(plan, 1 + assembly->spans_hosts);
    if (!error)
        error = keeper_open(&assembly->setup, &assembly->keeper);
    if (!error && plan->networked)
        error = network_open(count, !assembly->spans_hosts, assembly->card, assembly->listeners);
    plan->networked &= !error;
    return error;
}

/* The job's id and secret are those that rank 0 drew. */
static enum error adopt_secret(struct assembly *assembly) {
    int room = assembly->roster.max_local_count;
    char *posting = NULL;
    assembly->first_card = memory_zeroed(card_size(room), 1);
    enum error error = assembly->launcher->fetch(assembly->task, 0, 0, &posting);
    if (!error && !posting_read(posting, assembly->first_card, room, &assembly->setup.plan))
        error = damaged_card(assembly->launcher, 0);
    free(posting);
    return error;
}

static enum error meet_other_hosts(struct assembly *assembly) {
    const struct task *task = assembly->task;
    char *posting = posting_write(assembly->card, task->place.local_count,
                                  task->rank == 0 ? &assembly->setup.plan : NULL);
    enum error error = assembly->launcher->share(task, posting);
    free(posting);
    if (!error)
        error = assembly->launcher->survey(task, &assembly->roster);
    return error || task->rank == 0 ? error : adopt_secret(assembly);
}

static enum error complete_plan(struct assembly *assembly) {
    const struct roster *roster = &assembly->roster;
    struct job_plan *plan = &assembly->setup.plan;
    int local_count = 0;
    plan->host = -1;
    for (const struct job_run *run = roster->runs; run < roster->runs + roster->run_count; run++) {
        if (run->first_rank == assembly->task->rank && run->first_local == 0)
            plan->host = run->host;
        local_count += run->host == plan->host ? run->count : 0;
    }
    if (local_count != plan->local_count)
        return error_set(ERROR_OTHER, "choose another way to meet with MUSTER_PMI or `srun --mpi`",
                         "%s contradicts itself about the ranks of this host",
                         assembly->launcher->name);
    plan->host_count = roster->host_count;
    plan->max_local_count = roster->max_local_count;
    plan->run_count = roster->run_count;
    keeper_revise(assembly->keeper, plan, roster->runs);
    return ERROR_NONE;
}

static enum error name_the_absent(const struct assembly *assembly) {
    const struct job_run *run = assembly->roster.runs;
    int local = 0;
    char who[32];
    while (claims.has_claimed[local])
        local++;
    while (run->host != assembly->setup.plan.host || local >= run->first_local + run->count)
        run++;
    snprintf(who, sizeof who, "task %d", run->first_rank + local - run->first_local);
    return task_missing(assembly->task, who, assembly->launcher->name);
}

static enum error serve_claims(const struct assembly *assembly) {
    int count = assembly->task->place.local_count;
    int64_t deadline = clock_now() + plan_patience(assembly->task->size);
    enum error error = ERROR_NONE;
    claims.has_claimed = memory_zeroed((size_t)count, sizeof(bool));
    claims.count = 0;
    claims.failed = false;
    while (claims.count < count && !error) {
        if (socket_await(keeper_fd(assembly->keeper), POLLIN, deadline))
            keeper_serve(assembly->keeper);
        else
            error = name_the_absent(assembly);
        if (claims.failed)
            error = ERROR_OTHER;
    }
    free(claims.has_claimed);
    return error;
}

static enum error store_cards(const struct assembly *assembly, struct segment *segment) {
    const struct job_plan *plan = &segment->plan;
    enum error error = ERROR_NONE;
    if (plan->networked)
        memcpy(segment_card(segment, plan->host), assembly->card, card_size(plan->local_count));
    if (assembly->first_card)
        memcpy(segment_card(segment, 0), assembly->first_card, card_size(plan->max_local_count));
    for (int host = 1; assembly->launcher->forget && host < plan->host_count && !error; host++)
        error = assembly_fetch_card(assembly->launcher, assembly->task, segment, host);
    return error;
}

static void retire(struct assembly *assembly) {
    const struct job_plan *plan = &assembly->setup.plan;
    keeper_close(assembly->keeper);
    for (int i = 0; plan->networked && i < plan->local_count; i++)
        close(assembly->listeners[i]);
    if (assembly->launcher->forget)
        assembly->launcher->forget();
}

static enum error serve_host(struct assembly *assembly, struct boot_job *job) {
    enum error error = open_keeper(assembly);
    int fd = error ? -1 : ticket_apply(assembly->name, 0, true);
    if (!error && fd < 0)
        error = error_set(ERROR_OTHER, NULL, "a local socket could not be made: %m");
    if (!error && assembly->spans_hosts)
        error = meet_other_hosts(assembly);
    else if (!error)
        roster_add(&assembly->roster, 0, assembly->task->size);
    if (!error)
        error = complete_plan(assembly);
    if (!error)
        error = serve_claims(assembly);
    if (!error)
        error = ticket_collect(fd, job);
    if (!error)
        error = store_cards(assembly, job->segment);
    /* After a failure the other ranks are left waiting, so that ours is the only message. */
    if (!error)
        retire(assembly);
    return error;
}

/* A keeper needs two descriptors for each rank, but only for a moment. */
static enum error keep(struct assembly *assembly, struct boot_job *job) {
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    enum error error = serve_host(assembly, job);
    if (!error)
        setrlimit(RLIMIT_NOFILE, &files);
    roster_clear(&assembly->roster);
    free(assembly->card);
    free(assembly->first_card);
    free(assembly->listeners);
    return error;
}

static enum error visit_keeper(const struct assembly *assembly, struct boot_job *job) {
    const struct task *task = assembly->task;
    enum error error = assembly->spans_hosts ? assembly->launcher->share(task, NULL) : ERROR_NONE;
    int64_t start = clock_now();
    int fd = -1;
    while (!error && (fd = ticket_apply(assembly->name, task->place.local,
                                        clock_now() > start + SEARCH_AFTER)) < 0)
        if (!socket_back_off(start, start + plan_patience(task->size)))
            error = task_missing(task,
                                 "the first task of this host (which must share this one's user "
                                 "and network namespace)",
                                 assembly->launcher->name);
    return error ? error : ticket_collect(fd, job);
}

enum error assembly_join(const struct launcher *launcher, const struct task *task,
                         struct boot_job *job) {
    struct assembly assembly = {launcher, task,
                                .spans_hosts = task->place.local_count < task->size};
    snprintf(assembly.name, sizeof assembly.name, "muster.%u.%" PRIx64 ".%d", geteuid(), task->job,
             task->place.node);
    enum error error = task->place.local == 0 ? keep(&assembly, job) : visit_keeper(&assembly, job);
    if (!error && !roll_answer(job, task->place.local, clock_now() + plan_patience(task->size)))
        error = task_missing(task, "a task of this host", launcher->name);
    return error;
}
