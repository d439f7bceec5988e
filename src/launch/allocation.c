#include "launch/allocation.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/variable.h"
#include "job/claim.h"
#include "job/process.h"
#include "job/textfile.h"
#include "launch/condor.h"
#include "launch/loop.h"
#include "launch/slurm.h"

enum { SCRIPT_CHECK_MS = 250 };

static const struct scheduler *scheduler;
static pid_t script;

static enum error add_with_slots(struct hostlist *list, const char *name, const char *slots) {
    char *entry = memory_format("%s:%s", name, slots ? slots : "");
    enum error error = hostlist_add(list, entry);
    free(entry);
    return error;
}

static enum error list_file(const char *path, struct hostlist *list) {
    return hostlist_read_file(list, path);
}

/* "node1 4 node2 2" */
static enum error list_lsf(const char *pairs, struct hostlist *list) {
    char *copy = memory_copy_text(pairs), *rest = copy;
    enum error error = ERROR_NONE;
    for (const char *name; !error && (name = strtok_r(rest, " ", &rest));)
        error = add_with_slots(list, name, strtok_r(rest, " ", &rest));
    free(copy);
    return error;
}

static enum error list_names(const char *names, struct hostlist *list) {
    return hostlist_add(list, names);
}

/* Lines of "node1 4 all.q@node1 UNDEFINED" */
static enum error add_queue_line(void *list, char *line) {
    const char *name = strtok_r(line, " \t", &line);
    return name ? add_with_slots(list, name, strtok_r(NULL, " \t", &line)) : ERROR_NONE;
}

static enum error list_grid_engine(const char *path, struct hostlist *list) {
    return textfile_read(path, "hostfile", add_queue_line, list);
}

/* HTCondor comes first, since its daemons often run inside another scheduler's job. */
static const struct scheduler schedulers[] = {
    {CONDOR_SIGN, condor_list_slots, condor_adapt},
    {"SLURM_JOB_ID", slurm_list_nodes, slurm_adapt},
    {"SLURM_JOBID", slurm_list_nodes, slurm_adapt},
    {"PBS_NODEFILE", list_file, NULL},
    {"LSB_MCPU_HOSTS", list_lsf, NULL},
    {"LSB_DJOB_HOSTFILE", list_file, NULL},
    {"LSB_HOSTS", list_names, NULL},
    {"PE_HOSTFILE", list_grid_engine, NULL},
};

enum error allocation_offer(struct options *options) {
    bool is_nested = getenv(TICKET_VARIABLE); /* the allocation is the outer job's */
    bool names_hosts = false;
    for (int i = 0; i < options->section_count; i++)
        names_hosts |= options->sections[i].hosts.entries || options->sections[i].hostfile.entries;
    for (size_t i = 0; i < COUNT_OF(schedulers) && !scheduler; i++)
        if (variable_text(schedulers[i].sign, NULL))
            scheduler = &schedulers[i];
    if (is_nested && scheduler && (!names_hosts || scheduler->adapt != slurm_adapt))
        scheduler = NULL;
    if (!scheduler)
        return ERROR_NONE;
    if (names_hosts && scheduler->adapt == condor_adapt)
        return error_set(ERROR_ARG, "leave out --host and --hostfile",
                         "in HTCondor's parallel universe, the job's slots are its hosts");
    struct hostlist list = {0};
    enum error error = scheduler->list_hosts(getenv(scheduler->sign), &list);
    if (error && !scheduler->adapt)
        return error_set(error, "correct the variable, or unset it to leave the scheduler out",
                         "the hosts in %s cannot be used: %s", scheduler->sign, error_cause());
    for (int i = 0; i < options->section_count && !error; i++) {
        struct section *section = &options->sections[i];
        if (!section->hostfile.entries && (i == 0 || section->hosts.entries))
            section->hostfile = list;
    }
    return error;
}

void allocation_adapt(struct description *job, int *own_host) {
    if (scheduler && scheduler->adapt)
        scheduler->adapt(job, own_host);
}

static void check_script(void *unused) {
    (void)unused;
    if (kill(script, 0) != 0 && errno == ESRCH)
        raise(SIGTERM);
    else
        loop_once(SCRIPT_CHECK_MS, check_script);
}

void allocation_watch_script(void) {
    script = getenv(CONDOR_SIGN) ? condor_first_process() : variable_number("SLURM_TASK_PID", 0);
    if (script && process_branch(getppid(), script))
        check_script(NULL);
}
