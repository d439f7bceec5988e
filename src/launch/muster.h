/* muster.h - the subcommands of the muster command, which have a file each. arguments follow the
 * subcommand's name and end with NULL. Each returns the exit status. */
#pragma once

enum { MUSTER_USAGE_STATUS = 2 };

int muster_info(char **arguments);
int muster_ps(char **arguments);
int muster_stack(char **arguments);
int muster_doctor(char **arguments);
int muster_exec(char **arguments);

/* Prints the recorded cause and fix, and returns status. */
int muster_fail(int status);
