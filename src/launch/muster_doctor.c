#include <stdlib.h>

#include "base/settings.h"
#include "job/config.h"
#include "launch/allocation.h"
#include "launch/doctor.h"
#include "launch/muster.h"
#include "launch/placement.h"

static const char usage[] =
    "Usage: muster doctor [OPTION...]\n"
    "Checks the hosts of a job and the network between them, and says how to fix what it finds.\n"
    "It takes mpiexec's options for hosts, ranks and settings, such as --host, --hostfile, -n,\n"
    "--launcher-exec and --set. Without any, it checks the scheduler's allocation, or this host.\n";

static enum error read_options(char **arguments, struct options *options) {
    static struct words line;
    words_add_all(&line, arguments);
    words_add(&line, "--");
    words_add(&line, trial_program());
    enum error error = options_read(line.items, options);
    if (error || options->wants_help || options->wants_version)
        return error;
    const struct words *program = &options->sections[0].program.arguments;
    if (options->section_count > 1 || program->count > 1)
        return error_set(ERROR_ARG, "see `muster doctor --help`",
                         "muster doctor takes only options, not \"%s\"", program->items[0]);
    return settings_check();
}

int muster_doctor(char **arguments) {
    static struct options options;
    static struct description job;
    if (config_load_for_command(NULL) || read_options(arguments, &options))
        return muster_fail(MUSTER_USAGE_STATUS);
    if (options.wants_help || options.wants_version)
        return fputs(usage, stdout) < 0;
    if (allocation_offer(&options) || options_offer_default_hostfile(&options) ||
        placement_make(&options, &job, &(int){-1}))
        return muster_fail(MUSTER_USAGE_STATUS);
    setvbuf(stdout, NULL, _IOLBF, 0);
    struct words usable = doctor_examine_hosts(&job.hosts, job.plan.size);
    if (usable.count > 1 || (usable.count == 1 && job.hosts.count == 1))
        doctor_examine_links(&usable);
    free(usable.items);
    return findings_print();
}
