/* config.h - gives settings the values of the site's config file, then of the user's, then of other
 * MPIs' variables. A setting's own variable beats all three.
 *
 * mpiexec does this once and hands the result to its ranks; under any other launcher, or none, each
 * rank does it for itself. A line of a file is NAME = VALUE. */
#pragma once

#include "base/error.h"

/* It also fails on a MUSTER_ variable that is no setting. unused, unless it is NULL, is told each
 * NAME=value of another MPI's that means nothing here. */
enum error config_load_for_command(void (*unused)(const char *entry));

/* That check, of one MUSTER_NAME or MUSTER_NAME=value. */
enum error config_check_variable(const char *entry);

/* Does nothing under mpiexec, or a second time. */
enum error config_load_for_library(void);

/* The files alone, for the compiler wrappers. */
enum error config_load_files(void);
