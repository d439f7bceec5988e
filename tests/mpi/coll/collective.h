/* collective.h - runs one test body in every form of a collective, on every kind of communicator.
 */
#pragma once

#include "check.h"

enum { MOST_RANKS = 70, GAP = -1 };

/* A body runs once per round, with fresh data in the same buffers. */
enum round { BLOCKING, NONBLOCKING, PERSISTENT, PERSISTENT_AGAIN, ROUNDS };

static _Thread_local MPI_Request collective_request;

/* If set, runs while a collective is under way. It may make others. */
static void (*collective_meanwhile)(void);

/* Name and name are the call's, as in Bcast and bcast. */
#define COLLECTIVE(round, Name, name, ...)                                                         \
    (collective_complete(round,                                                                    \
                         (round) == BLOCKING      ? MPI_##Name(__VA_ARGS__)                        \
                         : (round) == NONBLOCKING ? MPI_I##name(__VA_ARGS__, &collective_request)  \
                         : (round) == PERSISTENT                                                   \
                             ? MPI_##Name##_init(__VA_ARGS__, MPI_INFO_NULL, &collective_request)  \
                             : MPI_SUCCESS))

static inline void collective_complete(enum round round, int error) {
    CHECK_EQUAL(error, MPI_SUCCESS);
    if (round >= PERSISTENT)
        MPI_Start(&collective_request);
    MPI_Request request = collective_request;
    if (round != BLOCKING && collective_meanwhile)
        collective_meanwhile();
    collective_request = request;
    if (round != BLOCKING)
        MPI_Wait(&collective_request, MPI_STATUS_IGNORE);
    if (round == PERSISTENT_AGAIN)
        MPI_Request_free(&collective_request);
}

/* A communicator, as this process sees it. */
struct team {
    const char *name;
    MPI_Comm comm;
    int rank, size, peers;
    int is_inter, side; /* side tells an intercommunicator's two groups apart */
};

/* A number for each process that is unique across both groups. */
static inline int own_id(const struct team *team) {
    return team->side * MOST_RANKS + team->rank;
}

static inline int peer_id(const struct team *team, int peer) {
    return (team->side ^ team->is_inter) * MOST_RANKS + peer;
}

/* The root of a call, as this process sees it. */
struct root {
    int argument;
    int is_root, talks_to_root;
};

/* All processes give the same choice; successive ones go through the ranks and the groups. */
static inline struct root choose_root(const struct team *team, int choice) {
    if (!team->is_inter)
        return (struct root){choice % team->size, choice % team->size == team->rank, 1};
    if (choice % 2 != team->side)
        return (struct root){choice / 2 % team->peers, 0, 1};
    int is_root = choice / 2 % team->size == team->rank;
    return (struct root){is_root ? MPI_ROOT : MPI_PROC_NULL, is_root, 0};
}

static inline struct team team_of(const char *name, MPI_Comm comm, int side) {
    struct team team = {.name = name, .comm = comm, .side = side};
    MPI_Comm_rank(comm, &team.rank);
    MPI_Comm_size(comm, &team.size);
    MPI_Comm_test_inter(comm, &team.is_inter);
    (team.is_inter ? MPI_Comm_remote_size : MPI_Comm_size)(comm, &team.peers);
    return team;
}

static inline void run_on(void (*test)(const struct team *), const char *name, MPI_Comm comm,
                          int side) {
    struct team team = team_of(name, comm, side);
    test(&team);
}

/* Whether to leave out the next trial. A large job has time for a sample, the same on every rank.
 */
static inline int skips_trial(void) {
    static int trials;
    return world_size > 8 && ++trials % (world_size > 64 ? 23 : 11) != 0;
}

/* The world; the world with neighbours far apart, as if dealt out to hosts in turn; two parts of
 * unequal size in reverse order; and those parts against each other. */
static inline void on_every_team(void (*test)(const struct team *)) {
    CHECK(world_size <= MOST_RANKS);
    run_on(test, "the world", MPI_COMM_WORLD, 0);
    if (world_size == 1)
        return;
    MPI_Comm dealt, part, inter;
    MPI_Comm_split(MPI_COMM_WORLD, 0, (world_rank + 1) % 3, &dealt);
    run_on(test, "the world dealt out", dealt, 0);
    MPI_Comm_free(&dealt);
    int side = world_rank % 3 == 1, other_leader = world_size - 1;
    while ((other_leader % 3 == 1) == side)
        other_leader--;
    MPI_Comm_split(MPI_COMM_WORLD, side, -world_rank, &part);
    run_on(test, "a part", part, 0);
    MPI_Intercomm_create(part, 0, MPI_COMM_WORLD, other_leader, 0, &inter);
    run_on(test, "an intercommunicator", inter, side);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&part);
}

static inline void check_integers(const int *actual, const int *expected, int count,
                                  enum round round) {
    if (memcmp(actual, expected, count * sizeof *actual) == 0)
        return;
    int at = 0;
    while (actual[at] == expected[at])
        at++;
    check_fail(__FILE__, __LINE__, "in round %d, integer %d of %d is %d, not %d", round, at, count,
               actual[at], expected[at]);
}
