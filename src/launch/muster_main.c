/* muster: one command for all that is not starting a job. */
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "job/report.h"
#include "launch/muster.h"

static const struct {
    const char *name, *arguments, *help;
    int (*run)(char **arguments);
} subcommands[] = {
    {"info", "[SETTING]", "Show the settings, and this host's networks", muster_info},
    {"ps", "", "List your jobs whose mpiexec runs on this host", muster_ps},
    {"stack", "[JOB]", "Show where each rank of a running job is", muster_stack},
    {"doctor", "[OPTION...]", "Check the hosts of a job, and the network between them",
     muster_doctor},
    {"exec", "PROGRAM [ARGUMENT...]", "Run a program of another MPI on Muster, as under srun",
     muster_exec},
};

int muster_fail(int status) {
    struct report report;
    report_fill(&report, status, error_cause(), NULL, NULL, error_fix());
    report_print(&report, "");
    return status;
}

static void print_help(FILE *output) {
    fputs("Usage: muster COMMAND [ARGUMENT...]\n\n", output);
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        fprintf(output, "  %-6s %-22s  %s\n", subcommands[i].name, subcommands[i].arguments,
                subcommands[i].help);
}

static int run(char **arguments) {
    const char *name = arguments[0];
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        if (strcmp(name, subcommands[i].name) == 0)
            return subcommands[i].run(arguments + 1);
    if (strcmp(name, "--version") == 0) {
        puts("muster (Muster) " MUSTER_VERSION);
        return 0;
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_help(stdout);
        return 0;
    }
    error_set(ERROR_ARG, "see `muster --help`", "there is no command \"%s\"", name);
    return muster_fail(MUSTER_USAGE_STATUS);
}

int main(int argument_count, char **arguments) {
    if (argument_count < 2) {
        print_help(stderr);
        return MUSTER_USAGE_STATUS;
    }
    int status = run(arguments + 1);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    error_set(ERROR_IO, NULL, "the output could not be written: %m");
    return muster_fail(1);
}
