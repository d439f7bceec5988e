/* environment.h - the variables of a rank: mpiexec's, then the command line's, then its own. */
#pragma once

#include "job/claim.h"
#include "launch/description.h"

/* What all ranks of a program get. On another host than mpiexec's, the variables of the login there
 * lie beneath mpiexec's, and keep their values where they describe that host or session. */
struct words environment_of_program(const struct description *job, const struct program *program,
                                    bool is_remote);

/* The entries that start with none of the prefixes. Both lists end with NULL. */
struct words environment_without(char *const *entries, const char *const *prefixes);

/* The value in an environment, or NULL. */
const char *environment_find(const struct words *environment, const char *name);

/* Adds NAME=value, in place of any older value. */
void environment_assign(struct words *environment, const char *assignment);

struct rank_identity {
    int rank, size, local_count;
    struct ticket ticket;
};

/* Adds what tells a rank, or a script around it, who it is. The texts last until the next call. */
void environment_add_identity(struct words *environment, const struct rank_identity *identity);

/* Makes mpiexec's settings those of this agent. */
void environment_adopt_settings(const struct description *job);

/* Puts what config files and other MPIs' variables gave into our own environment, for agents and
 * ranks to inherit. */
void environment_export_settings(void);

/* For a job that serves another: whatever the user's settings, it is not placed, pinned or
 * labelled. */
void environment_make_job_plain(void);
