/* act.h - what the acts of the stress program share.
 *
 * An act is a trial that all members of a team go through together. While its operations are under
 * way it calls meanwhile, which may run whole other acts, and so operations of all kinds overlap.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

#include "../mpi/property/trial.h"

enum tally { MESSAGES, COLLECTIVES, ACCESSES, FILE_CALLS, COMMUNICATORS, TALLIES };

static atomic_long tallies[TALLIES];

/* How many acts this thread is in the midst of. */
static _Thread_local int act_depth;

/* All members of the current act's team call it at the same point. */
static void meanwhile(void);

/* Mostly short. Otherwise anything up to 2 MiB, or just beside a size at which a protocol changes.
 */
static inline long roll_bytes(struct dice *dice) {
    static const int switches[] = {32,        48,        512,      2 << 10,  4 << 10,
                                   8 << 10,   16 << 10,  20 << 10, 32 << 10, 64 << 10,
                                   256 << 10, 512 << 10, 1 << 20};
    int choice = roll(dice, 24);
    if (choice < 2)
        return switches[roll(dice, 1 + roll(dice, COUNT_OF(switches)))] + roll(dice, 3) - 1;
    return roll(dice, 2 << roll(dice, choice == 2 ? 21 : choice < 6 ? 15 : 9));
}

/* So many bytes in whole units, rounded either way. */
static inline int roll_units(struct dice *dice, long bytes, long unit) {
    return (int)((bytes + roll(dice, 2) * (unit - 1)) / unit);
}

/* A buffer of one block, in any layout that holds exactly so many units. */
static inline void side_of_units(struct side *side, struct dice *dice, const struct shape *unit,
                                 int units) {
    int copies = roll_divisor(dice, MOST_BLOCKS);
    *side = (struct side){.blocks = 1};
    side->shapes[0] = shape_layout(dice, unit, units % copies ? 1 : copies);
    side->counts[0] = (int)(units * unit->size / side->shapes[0].size);
    side_place(side, dice, DENSE);
}

#define WHOLE(side) (side)->buffer, (side)->counts[0], (side)->types[0]

static inline void side_fill(struct side *side, uint64_t key) {
    side_expect(side, 0, key);
    side_load(side);
}

/* Checks a buffer that the library has finished with, and spoils it for any late reader. */
static inline void side_retire(struct side *side) {
    side_check(side);
    explicit_bzero(side->actual, side->length);
    side_free(side);
}

/* Now and then stays outside MPI, for so long that peers may fetch its data or fall asleep. */
static inline void compute(struct dice *dice) {
    if (!roll(dice, 100))
        usleep(roll(dice, 2 << roll(dice, 13)));
}

/* Ends one or more of the requests, and returns how many; 0 when none is active. */
static inline int complete_some(int way, int count, MPI_Request *requests, int *indexes,
                                MPI_Status *statuses) {
    int ended = 0;
    if (way == 0)
        MPI_Waitany(count, requests, indexes, statuses);
    while (way == 1 && !ended)
        MPI_Testany(count, requests, indexes, &ended, statuses);
    if (way < 2)
        return indexes[0] != MPI_UNDEFINED;
    while (!ended)
        (way == 2 ? MPI_Waitsome : MPI_Testsome)(count, requests, &ended, indexes, statuses);
    return ended == MPI_UNDEFINED ? 0 : ended;
}

/* Ends all the requests, with any of the calls for that. */
static inline void complete_all(struct dice *dice, int count, MPI_Request *requests,
                                MPI_Status *statuses) {
    int way = roll(dice, 12), ended = 0;
    if (way >= 8)
        MPI_Waitall(count, requests, statuses);
    while (way == 7 && !ended)
        MPI_Testall(count, requests, &ended, statuses);
    for (int i = 0; way >= 4 && way < 7 && i < count; i++)
        MPI_Wait(&requests[i], &statuses[i]);
    if (way >= 4)
        return;
    int *indexes = check_allocate(count, sizeof *indexes);
    MPI_Status *found = check_allocate(count, sizeof *found);
    while ((ended = complete_some(way, count, requests, indexes, found)))
        for (int i = 0; i < ended; i++)
            statuses[indexes[i]] = found[i];
    free(indexes);
    free(found);
}

static inline int units_in(const MPI_Status *status, const struct trial *trial) {
    int units = -1;
    MPI_Get_count(status, trial->unit.type, &units);
    return units;
}

static inline bool was_cancelled(const MPI_Status *status) {
    int cancelled = 0;
    MPI_Test_cancelled(status, &cancelled);
    return cancelled;
}
