#include "boot/launcher.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/numbers.h"

enum error task_missing(const struct task *task, const char *who, const char *means) {
    return error_set(ERROR_OTHER,
                     "let every task call MPI_Init (`srun --kill-on-bad-exit` ends a step when one "
                     "fails first); if some are only slow, raise MUSTER_MEET_TIMEOUT",
                     "%s did not arrive within %d s, when the job's %d tasks met through %s", who,
                     (int)(plan_patience(task->size) / SECONDS), task->size, means);
}

/* False for a text that is no list, or names a rank outside the job. */
static bool visit_ranks(const char *ranks, int size, void (*visit)(int rank, void *argument),
                        void *argument) {
    for (char *end; isdigit((unsigned char)*ranks); ranks = end + (*end == ',')) {
        long first = strtol(ranks, &end, 10);
        long last = *end == '-' ? strtol(end + 1, &end, 10) : first;
        if (last < first || last >= size)
            return false;
        for (long rank = first; rank <= last; rank++)
            visit((int)rank, argument);
    }
    return !*ranks;
}

struct census {
    int rank, lowest, below, count;
    bool has_rank;
};

static void count_rank(int rank, void *argument) {
    struct census *census = argument;
    census->lowest = (int)min64(census->lowest, rank);
    census->below += rank < census->rank;
    census->count++;
    census->has_rank |= rank == census->rank;
}

bool task_place_among(struct task *task, const char *ranks) {
    struct census census = {.rank = task->rank, .lowest = task->rank};
    if (!visit_ranks(ranks, task->size, count_rank, &census) || !census.has_rank)
        return false;
    task->place = (struct mapping_place){census.lowest, census.below, census.count};
    return true;
}

struct marking {
    char **marks;
    char *mark;
};

static void mark_rank(int rank, void *argument) {
    const struct marking *marking = argument;
    marking->marks[rank] = marking->mark;
}

void task_mark_ranks(const char *ranks, int size, char **marks, char *mark) {
    visit_ranks(ranks, size, mark_rank, &(struct marking){marks, mark});
}

uint64_t task_hash(uint64_t hash, const char *text) {
    for (; text && *text; text++)
        hash = scramble(hash + (unsigned char)*text);
    return scramble(hash + 1);
}
