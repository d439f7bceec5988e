#include "tool/profile.h"

#include <sys/utsname.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/settings.h"
#include "boot/boot.h"

enum {
    TALLY_TAG = 2,
    SLOT_BITS = 11,
    SLOTS = 1 << SLOT_BITS /* far more than MPI has functions */
};

struct counter {
    const char *function;
    int64_t count, bytes, time;
};

/* What a rank tells rank 0. Only the calls that it made are sent. */
struct tally {
    struct profile_rank rank;
    struct profile_cell rows[TRAFFIC_KINDS][PROFILE_MAX_SIDE];
    struct profile_call calls[SLOTS];
};

static struct context *channel;
static struct counter *counters; /* by the address of the name, with linear probing */
static struct tally *tally;
static int ranks_per_cell;
static int64_t started;

void profile_start(struct context *context) {
    channel = context;
    counters = memory_sparse(SLOTS, sizeof *counters);
    tally = memory_sparse(1, sizeof *tally);
    ranks_per_cell = (channel->group->size + PROFILE_MAX_SIDE - 1) / PROFILE_MAX_SIDE;
    started = clock_now();
}

void profile_add_call(const char *function, int64_t time, int64_t bytes) {
    size_t slot = (uintptr_t)function * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS);
    while (counters[slot].function && counters[slot].function != function)
        slot = (slot + 1) % SLOTS;
    struct counter *counter = &counters[slot];
    counter->function = function;
    counter->count++;
    counter->bytes += bytes;
    counter->time += time;
}

void profile_add_traffic(enum traffic kind, int process, int64_t bytes) {
    if (process >= channel->group->size)
        return;
    struct profile_cell *cell = &tally->rows[kind][process / ranks_per_cell];
    cell->bytes += bytes;
    cell->count++;
}

/* Returns the number of calls in the tally. */
static size_t close_tally(void) {
    struct utsname system;
    uname(&system);
    snprintf(tally->rank.host, sizeof tally->rank.host, "%s", system.nodename);
    tally->rank.elapsed = clock_now() - started;
    struct profile_call *call = tally->calls;
    for (const struct counter *counter = counters; counter < counters + SLOTS; counter++) {
        if (!counter->function)
            continue;
        *call = (struct profile_call){"", counter->count, counter->bytes, counter->time, NULL};
        snprintf(call++->name, WATCH_NAME_SIZE, "%s", counter->function);
        tally->rank.time += counter->time;
    }
    return call - tally->calls;
}

static void add_call(struct profile *profile, int rank, const struct profile_call *call) {
    struct profile_call *sum = profile->calls;
    while (sum->times && strcmp(sum->name, call->name) != 0)
        sum++;
    if (!sum->times) {
        memcpy(sum->name, call->name, sizeof sum->name);
        sum->times = memory_zeroed(profile->size, sizeof *sum->times);
        profile->call_count++;
    }
    sum->count += call->count;
    sum->bytes += call->bytes;
    sum->time += call->time;
    sum->times[rank] += call->time;
}

static void add_tally(struct profile *profile, int rank, size_t call_count) {
    profile->ranks[rank] = tally->rank;
    for (size_t i = 0; i < call_count; i++)
        add_call(profile, rank, &tally->calls[i]);
    for (enum traffic kind = 0; kind < TRAFFIC_KINDS; kind++) {
        struct profile_cell *row =
            profile->maps[kind] + (size_t)(rank / ranks_per_cell) * profile->side;
        for (int column = 0; column < profile->side; column++) {
            row[column].bytes += tally->rows[kind][column].bytes;
            row[column].count += tally->rows[kind][column].count;
        }
    }
}

static int longest_first(const void *one, const void *other) {
    const struct profile_call *first = one, *second = other;
    return (first->time < second->time) - (first->time > second->time);
}

static struct profile collect(size_t own_call_count) {
    int size = channel->group->size, side = (size + ranks_per_cell - 1) / ranks_per_cell;
    struct profile profile = {.size = size, .side = side, .ranks_per_cell = ranks_per_cell};
    profile.ranks = memory_zeroed(size, sizeof *profile.ranks);
    profile.calls = memory_zeroed(SLOTS, sizeof *profile.calls);
    for (enum traffic kind = 0; kind < TRAFFIC_KINDS; kind++)
        profile.maps[kind] = memory_zeroed((size_t)side * side, sizeof(struct profile_cell));
    add_tally(&profile, 0, own_call_count);
    for (int rank = 1; rank < size; rank++) {
        struct status status;
        msg_recv(buffer_of_bytes(tally, sizeof *tally), (struct envelope){channel, rank, TALLY_TAG},
                 &status);
        add_tally(&profile, rank,
                  (status.length - offsetof(struct tally, calls)) / sizeof *tally->calls);
    }
    qsort(profile.calls, profile.call_count, sizeof *profile.calls, longest_first);
    return profile;
}

/* A spawned job inherits the setting, but the page is its parent's. */
static void report(const struct profile *profile) {
    const char *path = setting_text(SETTING_PROFILE);
    fflush(stdout);
    profile_print(profile, stderr);
    if (!setting_names_page(path) || *boot_job.segment->plan.parent_port)
        return;
    if (profile_write_page(profile, path))
        fprintf(stderr, "\n  The page is %s on %s.\n", path, profile->ranks[0].host);
    else
        fprintf(stderr, "muster: could not write %s on %s: %m.\n", path, profile->ranks[0].host);
}

/* A rank that is done early waits here, which is as much an imbalance as any other wait. */
void profile_stop(void) {
    int64_t arrived = clock_now();
    coll_barrier(channel, COLL_BLOCKING);
    profile_add_call("MPI_Finalize", clock_now() - arrived, 0);
    size_t call_count = close_tally();
    if (channel->rank) {
        int64_t length = (char *)&tally->calls[call_count] - (char *)tally;
        msg_send(buffer_of_bytes(tally, length), (struct envelope){channel, 0, TALLY_TAG},
                 SEND_STANDARD);
        return;
    }
    struct profile profile = collect(call_count);
    report(&profile);
    for (int i = 0; i < profile.call_count; i++)
        free(profile.calls[i].times);
    for (enum traffic kind = 0; kind < TRAFFIC_KINDS; kind++)
        free(profile.maps[kind]);
    free(profile.calls);
    free(profile.ranks);
}
