/* launcher.h - what a rank needs from a launcher other than mpiexec. There is one such table for
 * PMI, one for PMIx and one for srun with neither. A keeper is the lowest rank of a host. */
#pragma once

#include "job/plan.h"
#include "job/roster.h"

struct task {
    int rank, size;
    int program, universe_size; /* 0 when the launcher does not say */
    uint64_t job;               /* tells this job from the user's others */
    struct mapping_place place;
};

struct launcher {
    const char *name; /* for messages */

    /* Fills in who the task is. The cause of a failure names what was tried, and another launcher
     * may be tried next. */
    enum error (*open)(struct task *task);

    /* Fills in its place. All ranks call it, once. NULL when open has done that. */
    enum error (*locate)(struct task *task);

    /* All ranks of a job on several hosts call it. Keepers give their host's posting. */
    enum error (*share)(const struct task *task, const char *posting);

    /* For keepers, after share: adds every rank to the roster. */
    enum error (*survey)(const struct task *task, struct roster *roster);

    /* What a host's keeper, which has this rank, shared. The caller frees it. */
    enum error (*fetch)(const struct task *task, int host, int keeper, char **posting);

    /* NULL when any rank can fetch at any time. Otherwise only keepers can, until they call it. */
    void (*forget)(void);

    void (*abort)(int status, const char *reason);
    void (*close)(void); /* may be NULL */
};

extern const struct launcher launcher_pmi, launcher_pmix, launcher_srun;

/* The order of MUSTER_PMI's choices. */
enum pmi_choice { PMI_AUTO, PMI_FIRST, PMI_SECOND, PMI_EXTENDED, PMI_NONE };

/* Records that tasks are missing. who is a phrase such as "rank 3". */
enum error task_missing(const struct task *task, const char *who, const char *means);

/* Sets the task's place from the ranks of its host, a list such as 0,1,4-6. */
bool task_place_among(struct task *task, const char *ranks);

/* Sets marks[rank] for each rank of such a list, as far as it can be read. */
void task_mark_ranks(const char *ranks, int size, char **marks, char *mark);

/* Mixes a text, which may be NULL, into a hash. */
uint64_t task_hash(uint64_t hash, const char *text);
