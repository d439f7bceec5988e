/* survey.h - learns the machines of hosts before a job starts, for the placements that count their
 * objects and for a dry run. Other hosts are asked by a short job of one rank on each. */
#pragma once

#include "base/words.h"
#include "launch/machine.h"

/* The argument that makes mpiexec a rank of that job. */
#define SURVEY_OPTION "--describe-host"

/* For a dry run: a described machine has all its CPUs, and a host that does not answer is taken to
 * be like this one, with a note. */
void survey_begin_dry_run(void);

/* Learns those of these hosts that are not known yet. With a topology, all have that. */
enum error survey_take(const struct policy *policy, const struct words *hosts);

/* The machine of a host that was surveyed, confined to the policy's set of CPUs. */
enum error survey_machine(const char *host, const struct machine **machine);

/* The main function of such a rank, given what follows SURVEY_OPTION. */
int survey_answer(char **arguments);
