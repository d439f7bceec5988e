/* Mixes operations of every kind at random, and checks each byte and each match against a model.
 * CHECK_SEED chooses the thread level and all that happens, and CHECK_TRIALS how many acts each
 * thread goes through. It works in its current folder, and ends by printing what it has done.
 * Flags: -O2 */
#include "../mpi/property/movement.h"
#include "../mpi/property/reductions.h"
#include "shifts.h"
#include "storage.h"
#include "traffic.h"
#include "windows.h"

enum { DEEPEST_ACT = 4, MOST_WORKERS = 3, LARGEST_TOTAL = 4 << 20 };

static long job_seed;
static _Thread_local struct scene {
    uint64_t seed;
    const struct team *team;
} scene; /* of the current act */

static void run_act(const struct team *team, uint64_t seed);

/* Half the time. The act's own dice will not do: the two groups of a team may roll unequally. */
static void meanwhile(void) {
    struct dice dice = {scene.seed = mix(scene.seed, 2)};
    if (act_depth < DEEPEST_ACT && roll(&dice, 2))
        run_act(scene.team, mix(dice.state, 1));
}

/* ---- Collectives ---- */

static void run_collective(struct trial *trial, void (*body)(struct trial *trial)) {
    trial->first_round = roll(&trial->shared, PERSISTENT + 1);
    trial->last_round = trial->first_round + (trial->first_round == PERSISTENT);
    tallies[COLLECTIVES] += 1 + trial->last_round - trial->first_round;
    body(trial);
}

static void act_movement(struct trial *trial) {
    run_collective(trial, move);
}

static void act_reduction(struct trial *trial) {
    run_collective(trial, reduce);
}

static void act_barrier(struct trial *trial) {
    for (enum round round = BLOCKING; round < ROUNDS; round++)
        COLLECTIVE(round, Barrier, barrier, trial->team->comm);
    tallies[COLLECTIVES] += ROUNDS;
}

/* Blocking collectives in a row: they get a board, on which fast members run ahead. Unlike the
 * others, this model is so quick that the library is the slower part. */
static void act_volley(struct trial *trial) {
    const struct team *team = trial->team;
    int most = 1 + trial->bundles, pattern = roll(&trial->shared, 4), root = 0;
    int calls = 1 + roll(&trial->shared, most < 1000 ? 200 : 12);
    uint64_t *values = check_allocate(most, sizeof *values), ranks = team->size;
    for (int call = 0; call < calls; call++) {
        int count = roll(&trial->shared, most + 1),
            kind = pattern < 3 ? pattern : roll(&trial->shared, 3);
        root = roll(&trial->shared, 64) ? root : roll(&trial->shared, team->size);
        uint64_t key = mix(trial->seed, call);
        for (int i = 0; i < count; i++)
            values[i] = (key + i) * (team->rank + 1);
        if (kind == 0)
            MPI_Bcast(values, count, MPI_UINT64_T, root, team->comm);
        else if (kind == 1)
            MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_UINT64_T, MPI_SUM, team->comm);
        else
            MPI_Reduce(team->rank == root ? MPI_IN_PLACE : values,
                       team->rank == root ? values : NULL, count, MPI_UINT64_T, MPI_SUM, root,
                       team->comm);
        for (int i = 0; i < count && (kind < 2 || team->rank == root); i++)
            CHECK_EQUAL(values[i], (key + i) * (kind ? ranks * (ranks + 1) / 2 : root + 1U));
        compute(&trial->own);
    }
    tallies[COLLECTIVES] += calls;
    free(values);
}

/* On a ring, the block for each neighbour arrives as its block from the other side. */
static void act_neighbors(struct trial *trial) {
    const struct team *team = trial->team;
    MPI_Comm ring;
    struct side out, in;
    int bundles[] = {trial->bundles, trial->bundles};
    MPI_Cart_create(team->comm, 1, &team->size, (int[]){true}, false, &ring);
    side_make(&out, &trial->own, &trial->unit, 2, bundles, SCATTERED);
    side_make(&in, &trial->own, &trial->unit, 2, bundles, SCATTERED);
    for (enum round round = BLOCKING; round < ROUNDS; round++) {
        for (int block = 0; block < 2; block++) {
            int neighbor = (team->rank + (block ? 1 : team->size - 1)) % team->size;
            side_expect(&out, block, mix(2 * team->rank + block, round));
            side_expect(&in, block, mix(2 * neighbor + !block, round));
        }
        side_load(&out);
        COLLECTIVE(round, Neighbor_alltoallv, neighbor_alltoallv, EACH(&out, out.buffer),
                   EACH(&in, in.buffer), ring);
        side_check(&in);
    }
    tallies[COLLECTIVES] += ROUNDS;
    side_retire(&out);
    side_retire(&in);
    MPI_Comm_free(&ring);
}

/* ---- Communicators ---- */

static struct team derive_team(struct trial *trial) {
    const struct team *parent = trial->team;
    MPI_Comm comm;
    int way = roll(&trial->shared, parent->is_inter ? 2 : 6);
    if (way == 0) {
        MPI_Request request;
        MPI_Comm_idup(parent->comm, &comm, &request);
        meanwhile();
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        return team_of("a duplicate", comm, parent->side);
    }
    if (parent->is_inter) {
        MPI_Intercomm_merge(parent->comm, parent->side, &comm);
        return team_of("a merger", comm, 0);
    }
    if (way == 1) {
        MPI_Group group;
        MPI_Comm_group(parent->comm, &group);
        MPI_Comm_create_group(parent->comm, group, 0, &comm);
        MPI_Group_free(&group);
        return team_of("a group", comm, 0);
    }
    /* The leaders of an intercommunicator meet where no wildcard is waiting. */
    MPI_Comm_dup(parent->comm, &comm);
    struct team quiet = team_of("a duplicate", comm, 0);
    struct team team = team_random(&trial->shared, &quiet);
    MPI_Comm_free(&comm);
    return team;
}

static void act_team(struct trial *trial) {
    struct team team = derive_team(trial);
    tallies[COMMUNICATORS]++;
    for (int left = roll(&trial->shared, 12 / act_depth); left && act_depth < DEEPEST_ACT; left--)
        run_act(&team, mix(~trial->seed, left));
    MPI_Comm_free(&team.comm);
}

/* ---- Acts and threads ---- */

static const struct act {
    const char *name;
    void (*body)(struct trial *trial);
    int weight;
    bool suits_two_groups;
} acts[] = {
    {"traffic", act_traffic, 8, true},
    {"movement", act_movement, 6, true},
    {"reduction", act_reduction, 5, true},
    {"barrier", act_barrier, 1, true},
    {"team", act_team, 4, true},
    {"volley", act_volley, 3, false},
    {"neighbors", act_neighbors, 1, false},
    {"persistent", act_persistent, 1, false},
    {"sendrecv", act_sendrecv, 1, false},
    {"partitioned", act_partitioned, 2, false},
    {"withdrawals", act_withdrawals, 1, false},
    {"window", act_window, 4, false},
    {"file", act_file, 1, false},
};

static const struct act *choose_act(struct dice *dice, const struct team *team) {
    for (;;) {
        const struct act *act = &acts[roll(dice, COUNT_OF(acts))];
        if (roll(dice, 8) < act->weight && (act->suits_two_groups || !team->is_inter))
            return act;
    }
}

static void run_act(const struct team *team, uint64_t seed) {
    struct trial trial = trial_begin(seed, seed % 2 ? 0 : 3);
    struct scene outer = scene;
    const struct act *act = choose_act(&trial.shared, team);
    long bytes = roll_bytes(&trial.shared) % (LARGEST_TOTAL / world_size);
    trial.bundles = roll_units(&trial.shared, bytes, MOST_BLOCKS * trial.unit.size);
    trial.team = team;
    size_t named = strlen(check_case_name);
    snprintf(check_case_name + named, sizeof check_case_name - named, ", %s on %s", act->name,
             team->name);
    scene = (struct scene){seed, team};
    act_depth++;
    compute(&trial.own);
    act->body(&trial);
    act_depth--;
    scene = outer;
    check_case_name[named] = '\0';
    shape_free(&trial.unit);
}

struct worker {
    pthread_t thread;
    int number;
    struct team team;
};

static void *work(void *argument) {
    const struct worker *worker = argument;
    for (long trial = 0, trials = setting_or("CHECK_TRIALS", 100); trial < trials; trial++) {
        check_case("CHECK_SEED=%ld, thread %d, trial %ld", job_seed, worker->number, trial);
        run_act(&worker->team, mix(mix(job_seed, worker->number), trial));
    }
    return NULL;
}

/* Under MPI_THREAD_SERIALIZED, the threads work one after another. */
static void run_workers(int level, int count) {
    struct worker workers[MOST_WORKERS] = {0};
    for (int i = 0; i < count; i++) {
        MPI_Comm comm = MPI_COMM_WORLD;
        if (i && level == MPI_THREAD_MULTIPLE)
            MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        workers[i] = (struct worker){.number = i, .team = team_of("the world", comm, 0)};
    }
    for (int i = 1; i < count; i++) {
        CHECK_EQUAL(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
        if (level == MPI_THREAD_SERIALIZED)
            pthread_join(workers[i].thread, NULL);
    }
    work(&workers[0]);
    for (int i = 1; i < count && level == MPI_THREAD_MULTIPLE; i++) {
        pthread_join(workers[i].thread, NULL);
        MPI_Comm_free(&workers[i].team.comm);
    }
}

/* A collective call counts once for each member. */
static void report(void) {
    long own[TALLIES], all[TALLIES];
    for (int i = 0; i < TALLIES; i++)
        own[i] = tallies[i];
    MPI_Reduce(own, all, TALLIES, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
    if (world_rank == 0)
        printf("messages %ld collectives %ld one-sided %ld file %ld communicators %ld\n",
               all[MESSAGES], all[COLLECTIVES], all[ACCESSES], all[FILE_CALLS], all[COMMUNICATORS]);
}

int main(void) {
    static const int levels[] = {MPI_THREAD_SINGLE, MPI_THREAD_FUNNELED, MPI_THREAD_SERIALIZED,
                                 MPI_THREAD_MULTIPLE, MPI_THREAD_MULTIPLE};
    static const int workers[] = {1, 1, 2, 2, MOST_WORKERS};
    job_seed = setting_or("CHECK_SEED", 0);
    long choice = labs(job_seed % COUNT_OF(levels));
    check_start_threads(levels[choice]);
    CHECK(world_size <= MOST_RANKS);
    collective_meanwhile = meanwhile;
    run_workers(levels[choice], workers[choice]);
    report();
    return check_finish();
}
