/* mpiexec: turns a command line into the description of a job, and runs it. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/settings.h"
#include "job/network.h"
#include "job/plan.h"
#include "job/report.h"
#include "job/tether.h"
#include "launch/allocation.h"
#include "launch/condor.h"
#include "launch/placement.h"
#include "launch/root.h"
#include "launch/slurm.h"
#include "launch/spawned.h"
#include "launch/starter.h"
#include "launch/uplink.h"

enum { USAGE_STATUS = 2 };

/* Otherwise the first files that we open would be taken for standard streams. */
static void fill_closed_streams(void) {
    for (int fd = 0; fd < 3; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

static void take_programs(const struct options *options, struct description *job) {
    job->program_count = options->section_count;
    job->programs = memory_zeroed((size_t)job->program_count, sizeof *job->programs);
    for (int i = 0; i < job->program_count; i++) {
        const struct program *given = &options->sections[i].program;
        struct program *program = &job->programs[i];
        program->arguments = given->arguments;
        program->folder = given->folder ? given->folder : options->folder;
        words_add_all(&program->assignments, options->assignments.items);
        words_add_all(&program->assignments, given->assignments.items);
    }
}

static enum error describe(struct options *options, struct description *job, int *own_host) {
    spawned_choose_hosts(options);
    enum error error = settings_check();
    if (!error)
        error = network_port_range(&(int){0}, &(int){0});
    if (!error)
        error = condor_follow();
    if (!error)
        error = allocation_offer(options);
    if (!error)
        error = placement_make(options, job, own_host);
    if (!error)
        error = plan_start(&job->plan, job->hosts.count);
    if (error)
        return error;
    spawned_amend_plan(&job->plan);
    spawned_offer_slots(job->spare_slots);
    take_programs(options, job);
    words_add_all(&job->environment, environ);
    allocation_adapt(job, own_host);
    /* $PWD, if it is right: other hosts are likelier to know a folder by the name the user used. */
    const char *folder = get_current_dir_name();
    job->folder = folder ? folder : ".";
    job->agent_path = job->hosts.count > (*own_host >= 0) ? realpath("/proc/self/exe", NULL) : "";
    job->keep_mpi = options->keep_mpi;
    job->at_terminal = isatty(STDOUT_FILENO);
    if (job->agent_path)
        return ERROR_NONE;
    return error_set(ERROR_OTHER, "mount /proc", "mpiexec cannot find its own file");
}

static void note_ignored(const struct words *ignored) {
    if (!ignored->count)
        return;
    fputs("muster: note: these options have no effect here:", stderr);
    for (int i = 0; i < ignored->count; i++)
        fprintf(stderr, " %s%s", ignored->items[i], i + 1 < ignored->count ? "," : ".\n");
}

int main(int argument_count, char **arguments) {
    static struct options options;
    static struct description job;
    int own_host = -1;
    fill_closed_streams();
    if (argument_count == 2 && strcmp(arguments[1], STARTER_AGENT_OPTION) == 0)
        uplink_run(NULL, NULL);
    if (argument_count > 1 && strcmp(arguments[1], TETHER_OPTION) == 0) {
        spawned_open();
        arguments++;
    }
    enum error error = argument_count == 2 && strcmp(arguments[1], SLURM_AGENT_OPTION) == 0
                           ? slurm_run_agent()
                           : options_read(arguments + (argument_count > 0), &options);
    if (options.wants_help)
        options_print_help(stdout);
    else if (options.wants_version)
        puts("mpiexec (Muster) " MUSTER_VERSION);
    if (options.wants_help || options.wants_version)
        return fflush(stdout) != 0;
    if (error || describe(&options, &job, &own_host)) {
        struct failure failure = {.place = ""};
        report_fill(&failure.report, USAGE_STATUS, error_cause(), NULL, NULL, error_fix());
        if (!spawned_report(&failure, true, false))
            report_print(&failure.report, "");
        return failure.report.status;
    }
    note_ignored(&options.ignored);
    root_run(&job, own_host, options.timeout);
}
