/* options.h - reads mpiexec's command line. One table defines our options and their help, and
 * job/aliases.def those of other launchers. */
#pragma once

#include <stdio.h>

#include "launch/description.h"
#include "launch/hostlist.h"

/* One program of the command line, with the options before it. */
struct section {
    struct program program;
    int ranks;          /* 0 when not given */
    int ranks_per_host; /* 0 when not given */
    int word_count;     /* of the command, which may then hold ":"; 0 when not given */
    struct hostlist hosts, hostfile;
};

struct options {
    struct section *sections;
    int section_count, listed_hosts;
    struct words assignments; /* for every program */
    const char *folder;       /* for every program that names none */
    bool is_isolated;         /* for every program */
    const char *program_file; /* yet to be read */
    struct words file_words;  /* what it held */
    bool keep_mpi, is_dry_run, is_plain, wants_help, wants_version;
    struct words ignored; /* other launchers' options that change nothing here */
};

/* arguments leaves out the command's name and ends with NULL. Settings that the line gives are put
 * into the environment. The result points into arguments. */
enum error options_read(char **arguments, struct options *options);

/* Gives the first program the hostfile of the settings, if it still has no hosts. */
enum error options_offer_default_hostfile(struct options *options);

void options_print_help(FILE *output);
