/* mpiexec: turns a command line into the description of a job, and runs it. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/settings.h"
#include "job/config.h"
#include "job/network.h"
#include "job/plan.h"
#include "job/report.h"
#include "job/tether.h"
#include "launch/allocation.h"
#include "launch/binding.h"
#include "launch/condor.h"
#include "launch/environment.h"
#include "launch/placement.h"
#include "launch/root.h"
#include "launch/slurm.h"
#include "launch/spawned.h"
#include "launch/starter.h"
#include "launch/survey.h"
#include "launch/uplink.h"

enum { USAGE_STATUS = 2 };

static struct words unused_variables; /* other MPIs' */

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
        program->is_isolated = given->is_isolated || options->is_isolated;
        program->folder = given->folder ? given->folder : options->folder;
        words_add_all(&program->assignments, options->assignments.items);
        words_add_all(&program->assignments, given->assignments.items);
    }
}

static enum error choose_input_rank(struct description *job) {
    const char *text = setting_text(SETTING_STDIN);
    job->input_rank = strcasecmp(text, "all") == 0 ? INPUT_TO_ALL : INPUT_TO_NONE;
    if (job->input_rank == INPUT_TO_ALL || strcasecmp(text, "none") == 0 ||
        (word_to_number(text, &job->input_rank) && job->input_rank < job->plan.size))
        return ERROR_NONE;
    return error_set(ERROR_ARG, NULL, "--stdin takes all, none or a rank from 0 to %d, not \"%s\"",
                     job->plan.size - 1, text);
}

static enum error describe(struct options *options, struct description *job, int *own_host) {
    spawned_choose_hosts(options);
    environment_export_settings();
    if (options->is_dry_run)
        survey_begin_dry_run();
    enum error error = settings_check();
    if (!error)
        error = network_port_range(&(int){0}, &(int){0});
    if (!error)
        error = condor_follow();
    if (!error)
        error = allocation_offer(options);
    if (!error)
        error = options_offer_default_hostfile(options);
    if (!error)
        error = placement_make(options, job, own_host);
    if (!error)
        error = choose_input_rank(job);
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
    job->habits = habits_read();
    job->keep_mpi = options->keep_mpi;
    job->at_terminal = isatty(STDOUT_FILENO);
    if (job->agent_path)
        return ERROR_NONE;
    return error_set(ERROR_OTHER, "mount /proc", "mpiexec cannot find its own file");
}

static void keep_unused_variable(const char *entry) {
    words_add(&unused_variables, memory_format("%.*s", (int)strcspn(entry, "="), entry));
}

static void note_ignored(const struct words *ignored) {
    enum { MOST_SHOWN = 6 };
    if (!ignored->count)
        return;
    fputs("muster: note: these have no effect here:", stderr);
    for (int i = 0; i < ignored->count && i < MOST_SHOWN; i++)
        fprintf(stderr, "%s %s", i ? "," : "", ignored->items[i]);
    if (ignored->count > MOST_SHOWN)
        fprintf(stderr, " and %d more", ignored->count - MOST_SHOWN);
    fputs(".\n", stderr);
}

/* A broken config file does not stand in the way of --help. */
static enum error read_wishes(char **arguments, struct options *options) {
    enum error config_error = config_load_for_command(keep_unused_variable);
    enum error error = options_read(arguments, options);
    return error ? error : config_error;
}

int main(int argument_count, char **arguments) {
    static struct options options;
    static struct description job;
    int own_host = -1;
    fill_closed_streams();
    if (argument_count == 2 && strcmp(arguments[1], STARTER_AGENT_OPTION) == 0)
        uplink_run(NULL, NULL);
    if (argument_count > 1 && strcmp(arguments[1], SURVEY_OPTION) == 0)
        return survey_answer(arguments + 2);
    if (argument_count > 1 && strcmp(arguments[1], TETHER_OPTION) == 0) {
        spawned_open();
        arguments++;
    }
    enum error error = argument_count == 2 && strcmp(arguments[1], SLURM_AGENT_OPTION) == 0
                           ? slurm_run_agent()
                           : read_wishes(arguments + (argument_count > 0), &options);
    if (options.wants_help)
        options_print_help(stdout);
    else if (options.wants_version)
        puts("mpiexec (Muster) " MUSTER_VERSION);
    if (options.wants_help || options.wants_version)
        return fflush(stdout) != 0;
    if (error || describe(&options, &job, &own_host) ||
        (options.is_dry_run && binding_rehearse(&job))) {
        struct failure failure = {.place = ""};
        report_fill(&failure.report, USAGE_STATUS, error_cause(), NULL, NULL, error_fix());
        if (!spawned_report(&failure, true, false))
            report_print(&failure.report, "");
        return failure.report.status;
    }
    if (!options.keep_mpi) /* a program on its own MPI reads them */
        words_add_all(&options.ignored, unused_variables.items);
    if (!options.is_plain)
        note_ignored(&options.ignored);
    if (options.is_dry_run)
        return 0;
    root_run(&job, own_host, (int)setting_number(SETTING_TIMEOUT));
}
