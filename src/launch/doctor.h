/* doctor.h - the parts of `muster doctor`. It learns everything by running real jobs of a small MPI
 * program (api/doctor/doctor_main.c), so it sees what a user's job would. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "base/compiler.h"
#include "base/words.h"

/* One such job. */
struct trial {
    pid_t pid;
    FILE *output, *errors;
};

/* The program's path. */
const char *trial_program(void);

/* Starts ranks_per_host ranks on each of the hosts, which commas separate. */
struct trial trial_start(const char *hosts, const char *ranks_per_host, const char *task);

/* Waits for the end. On success the caller reads the output; after a failure, which becomes a
 * finding with this subject, it is NULL. The caller closes it. */
FILE *trial_finish(struct trial trial, const char *subject);

enum gravity { ADVICE, PROBLEM };

/* subject is a host or a link. Findings that differ in nothing else are shown as one. */
PRINTF_LIKE(4)
void finding_add(enum gravity gravity, const char *subject, const char *fix, const char *what, ...);

/* Returns whether there was a problem. */
bool findings_print(void);

/* Prints a row for each host, and returns those on which a job can run. ranks is the size of the
 * job that the limits must allow. */
struct words doctor_examine_hosts(const struct words *hosts, int ranks);

/* Prints a row for each host and the next; for one host, a row for two of its ranks. */
void doctor_examine_links(const struct words *hosts);
