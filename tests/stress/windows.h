/* windows.h - an act of one-sided epochs of every kind, on a window of any kind.
 *
 * Each member's memory holds some counters and then lanes, each with a layout of its own. In an
 * epoch, a lane has one use that gives a known result, and everybody contends for the counters.
 * Every member models the data of all lanes. */
#pragma once

#include "act.h"
#include "window.h"

enum { MOST_LANES = 12, MOST_TICKETS = 400 };

/* The first BULK counters are added to at once, and TICKETS also alone. */
enum counter { TICKETS, BULK = 3, SWAPPED = BULK, LOCKED, COUNTERS };
enum epoch { FENCE, POST_START, LOCK_ALL, LOCK_SHARED, LOCK_EXCLUSIVE, EPOCHS };
enum use { UNUSED, PUT, GET, EXCLUSIVE_OR, REPLACE_TWICE, USES };

struct lane {
    struct shape layout;
    int count;
    MPI_Aint displacement;
};

/* A buffer that the origin must keep until the epoch has ended. */
struct operand {
    struct operand *next;
    struct side data;
};

struct exposure {
    struct trial *trial;
    struct window window;
    int lane_count, units;
    long size, lane_bytes;
    struct lane lanes[MOST_LANES];
    unsigned char *streams; /* by target and lane: its data, packed */
    int64_t counters[MOST_RANKS][COUNTERS];

    enum epoch epoch;
    struct operand *operands;
    int ticket_count;
    int64_t tickets[MOST_TICKETS];
};

#define AT_LANE(exposure, target, lane)                                                            \
    (target), (exposure)->window.starts[target] + (lane)->displacement, (lane)->count,             \
        (lane)->layout.type
#define AT_COUNTER(exposure, target, counter)                                                      \
    (target), (exposure)->window.starts[target] + (counter) * (MPI_Aint)sizeof(int64_t)

static inline void lay_out_lanes(struct exposure *exposure) {
    struct trial *trial = exposure->trial;
    exposure->units = trial->bundles ? trial->bundles * MOST_BLOCKS : 1;
    exposure->lane_bytes = exposure->units * trial->unit.size;
    exposure->lane_count = 1 + roll(&trial->shared, exposure->lane_bytes < 4096 ? MOST_LANES : 2);
    exposure->size = COUNTERS * sizeof(int64_t);
    for (struct lane *lane = exposure->lanes; lane < exposure->lanes + exposure->lane_count;
         lane++) {
        lane->layout = shape_layout(&trial->shared, &trial->unit,
                                    trial->bundles ? roll_divisor(&trial->shared, MOST_BLOCKS) : 1);
        lane->count = (int)(exposure->lane_bytes / lane->layout.size);
        lane->displacement = round_up(exposure->size + labs(lane->layout.low), ALIGNMENT);
        exposure->size =
            lane->displacement + lane->layout.low + lane->count * extent_of(&lane->layout);
    }
    exposure->streams =
        check_allocate((size_t)trial->team->size * exposure->lane_count, exposure->lane_bytes);
}

static inline unsigned char *stream_of(const struct exposure *exposure, int target,
                                       const struct lane *lane) {
    return exposure->streams +
           (target * exposure->lane_count + (lane - exposure->lanes)) * exposure->lane_bytes;
}

static inline struct side *new_operand(struct exposure *exposure) {
    struct operand *operand = check_allocate(1, sizeof *operand);
    operand->next = exposure->operands;
    exposure->operands = operand;
    side_of_units(&operand->data, &exposure->trial->own, &exposure->trial->unit, exposure->units);
    return &operand->data;
}

/* Makes one access, which gives the data of key and fetches the stream as it is now. In a passive
 * epoch it may use a request. */
static inline void access_lane(struct exposure *exposure, int target, const struct lane *lane,
                               enum use use, uint64_t key, bool fetches) {
    MPI_Win window = exposure->window.handle;
    MPI_Op op = use == EXCLUSIVE_OR ? MPI_BXOR : MPI_REPLACE;
    MPI_Request request = MPI_REQUEST_NULL;
    struct side *out = new_operand(exposure), *in = fetches ? new_operand(exposure) : out;
    side_fill(out, key);
    for (long byte = 0; fetches && byte < exposure->lane_bytes; byte++)
        *side_byte(in, 0, byte) = stream_of(exposure, target, lane)[byte];
    bool by_request = exposure->epoch >= LOCK_ALL && !roll(&exposure->trial->own, 3);
#define ACCESS(Name, name, ...)                                                                    \
    (by_request ? MPI_R##name(__VA_ARGS__, window, &request) : MPI_##Name(__VA_ARGS__, window))
    if (use == PUT)
        ACCESS(Put, put, WHOLE(out), AT_LANE(exposure, target, lane));
    else if (use == GET)
        ACCESS(Get, get, WHOLE(in), AT_LANE(exposure, target, lane));
    else if (fetches)
        ACCESS(Get_accumulate, get_accumulate, WHOLE(out), WHOLE(in),
               AT_LANE(exposure, target, lane), op);
    else
        ACCESS(Accumulate, accumulate, WHOLE(out), AT_LANE(exposure, target, lane), op);
#undef ACCESS
    tallies[ACCESSES]++;
    if (by_request)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    else if (exposure->epoch >= LOCK_ALL && !roll(&exposure->trial->own, 4))
        (roll(&exposure->trial->own, 2) ? MPI_Win_flush : MPI_Win_flush_local)(target, window);
    else
        return;
    side_check(in);
    side_fill(out, ~key);
}

/* Only a basic unit can be accumulated. */
static inline void use_lane(struct exposure *exposure, int target, const struct lane *lane) {
    struct trial *trial = exposure->trial;
    enum use use = roll(&trial->shared, trial->unit.is_derived ? EXCLUSIVE_OR : USES);
    int accesses = use == UNUSED ? 0 : use == PUT ? 1 : use == REPLACE_TWICE ? 2 : 3;
    int origin = roll(&trial->shared, trial->team->size);
    unsigned char *stream = stream_of(exposure, target, lane);
    for (int i = 0; i < accesses; i++) {
        if (use != REPLACE_TWICE)
            origin = roll(&trial->shared, trial->team->size);
        uint64_t key = roll(&trial->shared, 1 << 30);
        if (origin == trial->team->rank)
            access_lane(exposure, target, lane, use, key,
                        use == GET || (use == REPLACE_TWICE && i));
        for (long byte = 0; use != GET && byte < exposure->lane_bytes; byte++)
            stream[byte] = content(key, byte) ^ (use == EXCLUSIVE_OR ? stream[byte] : 0);
    }
}

/* ---- Counters ---- */

static inline void count_by_swapping(struct exposure *exposure, int target) {
    MPI_Win window = exposure->window.handle;
    for (int64_t seen = 0, guess = -1; seen != guess; tallies[ACCESSES]++) {
        int64_t next = (guess = seen) + 1;
        MPI_Compare_and_swap(&next, &guess, &seen, MPI_INT64_T,
                             AT_COUNTER(exposure, target, SWAPPED), window);
        MPI_Win_flush(target, window);
    }
}

static inline void count_under_lock(struct exposure *exposure, int target) {
    MPI_Win window = exposure->window.handle;
    int64_t value = 0;
    MPI_Get(&value, 1, MPI_INT64_T, AT_COUNTER(exposure, target, LOCKED), 1, MPI_INT64_T, window);
    MPI_Win_flush(target, window);
    value++;
    MPI_Put(&value, 1, MPI_INT64_T, AT_COUNTER(exposure, target, LOCKED), 1, MPI_INT64_T, window);
    MPI_Win_flush_local(target, window);
    tallies[ACCESSES] += 2;
}

/* Runs of single updates with a long one among them make the target change its way of updating. */
static inline void contend(struct exposure *exposure, int target) {
    static const int64_t ones[BULK] = {1, 1, 1};
    struct trial *trial = exposure->trial;
    MPI_Win window = exposure->window.handle;
    int64_t *counters = exposure->counters[target], ranks = trial->team->size;
    exposure->ticket_count = 1 + roll(&trial->shared, MOST_TICKETS >> roll(&trial->shared, 7));
    for (int i = 0, bulk = roll(&trial->own, exposure->ticket_count); i < exposure->ticket_count;
         i++) {
        MPI_Fetch_and_op(ones, &exposure->tickets[i], MPI_INT64_T,
                         AT_COUNTER(exposure, target, TICKETS), MPI_SUM, window);
        if (i == bulk)
            MPI_Accumulate(ones, BULK, MPI_INT64_T, AT_COUNTER(exposure, target, TICKETS), BULK,
                           MPI_INT64_T, MPI_SUM, window);
    }
    tallies[ACCESSES] += exposure->ticket_count + 1;
    counters[TICKETS] += ranks * exposure->ticket_count;
    for (int i = 0; i < BULK; i++)
        counters[i] += ranks;
    if (exposure->epoch >= LOCK_ALL) {
        count_by_swapping(exposure, target);
        counters[SWAPPED] += ranks;
    }
    if (exposure->epoch == LOCK_EXCLUSIVE) {
        count_under_lock(exposure, target);
        counters[LOCKED] += ranks;
    }
}

/* ---- Epochs ---- */

static inline void open_epoch(const struct exposure *exposure) {
    MPI_Win window = exposure->window.handle;
    if (exposure->epoch >= LOCK_ALL)
        MPI_Barrier(exposure->trial->team->comm);
    if (exposure->epoch == FENCE) {
        MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
    } else if (exposure->epoch == LOCK_ALL) {
        MPI_Win_lock_all(0, window);
    } else if (exposure->epoch == POST_START) {
        MPI_Group all;
        MPI_Win_get_group(window, &all);
        MPI_Win_post(all, 0, window);
        MPI_Win_start(all, 0, window);
        MPI_Group_free(&all);
    }
}

static inline void close_epoch(const struct exposure *exposure) {
    MPI_Win window = exposure->window.handle;
    if (exposure->epoch == FENCE) {
        MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    } else if (exposure->epoch == LOCK_ALL) {
        MPI_Win_unlock_all(window);
    } else if (exposure->epoch == POST_START) {
        MPI_Win_complete(window);
        MPI_Win_wait(window);
    }
}

static inline void check_origin(struct exposure *exposure) {
    for (int i = 1; i < exposure->ticket_count; i++)
        CHECK(exposure->tickets[i] > exposure->tickets[i - 1]);
    while (exposure->operands) {
        struct operand *operand = exposure->operands;
        exposure->operands = operand->next;
        side_retire(&operand->data);
        free(operand);
    }
}

static inline void check_target(const struct exposure *exposure) {
    int rank = exposure->trial->team->rank;
    struct side memory = {.length = exposure->size, .actual = exposure->window.base};
    memory.expected = check_allocate(exposure->size, 1);
    memcpy(memory.expected, exposure->counters[rank], sizeof exposure->counters[rank]);
    for (const struct lane *lane = exposure->lanes; lane < exposure->lanes + exposure->lane_count;
         lane++)
        for (long byte = 0; byte < exposure->lane_bytes; byte++)
            memory.expected[lane->displacement + shape_locate(&lane->layout, byte)] =
                stream_of(exposure, rank, lane)[byte];
    if (exposure->epoch >= LOCK_ALL) {
        MPI_Barrier(exposure->trial->team->comm);
        MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, exposure->window.handle);
    }
    side_check(&memory);
    if (exposure->epoch >= LOCK_ALL)
        MPI_Win_unlock(rank, exposure->window.handle);
    free(memory.expected);
}

static inline void run_epoch(struct exposure *exposure, bool pauses) {
    struct trial *trial = exposure->trial;
    exposure->epoch = roll(&trial->shared, EPOCHS);
    int contended = roll(&trial->shared, trial->team->size);
    open_epoch(exposure);
    for (int target = 0; target < trial->team->size; target++) {
        if (exposure->epoch > LOCK_ALL)
            MPI_Win_lock(exposure->epoch == LOCK_SHARED ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE,
                         target, 0, exposure->window.handle);
        for (int lane = 0; lane < exposure->lane_count; lane++)
            use_lane(exposure, target, &exposure->lanes[lane]);
        if (target == contended)
            contend(exposure, target);
        compute(&trial->own);
        if (exposure->epoch > LOCK_ALL)
            MPI_Win_unlock(target, exposure->window.handle);
    }
    if (pauses)
        meanwhile();
    close_epoch(exposure);
    check_origin(exposure);
    check_target(exposure);
}

static inline void act_window(struct trial *trial) {
    struct exposure *exposure = check_allocate(1, sizeof *exposure);
    MPI_Comm comm = trial->team->comm;
    exposure->trial = trial;
    lay_out_lanes(exposure);
    enum kind kind = roll(&trial->shared, window_kind_count_on(comm));
    exposure->window = window_open_on(comm, kind, round_up(exposure->size, ALIGNMENT));
    for (int epochs = 1 + roll(&trial->shared, 5); epochs; epochs--)
        run_epoch(exposure, epochs == 2);
    window_close(&exposure->window);
    for (int lane = 0; lane < exposure->lane_count; lane++)
        shape_free(&exposure->lanes[lane].layout);
    free(exposure->streams);
    free(exposure);
}
