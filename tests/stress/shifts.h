/* shifts.h - acts in which each member sends to the one a fixed distance on: with requests that are
 * started many times, in partitions, in one call, and with second thoughts. */
#pragma once

#include "act.h"

enum { MOST_PARTITIONS = 8, MOST_WITHDRAWALS = 12 };

struct shift {
    struct trial *trial;
    MPI_Comm comm;
    int to, from, rounds;
    struct side out, in;
};

static inline struct shift shift_begin(struct trial *trial, int bundles) {
    const struct team *team = trial->team;
    int distance = roll(&trial->shared, team->size);
    struct shift shift = {trial, .to = (team->rank + distance) % team->size,
                          .from = (team->rank + team->size - distance) % team->size};
    shift.rounds = 1 + roll(&trial->shared, bundles * trial->unit.size < 1000 ? 40 : 3);
    MPI_Comm_dup(team->comm, &shift.comm);
    side_make(&shift.out, &trial->own, &trial->unit, 1, &bundles, DENSE);
    side_make(&shift.in, &trial->own, &trial->unit, 1, &bundles, DENSE);
    return shift;
}

static inline uint64_t shift_key(const struct shift *shift, int sender, int round) {
    return mix(mix(shift->trial->seed, sender), round);
}

static inline void shift_check(struct shift *shift, int round) {
    side_expect(&shift->in, 0, shift_key(shift, shift->from, round));
    side_check(&shift->in);
    side_check(&shift->out);
    tallies[MESSAGES]++;
}

static inline void shift_end(struct shift *shift) {
    side_retire(&shift->out);
    side_retire(&shift->in);
    MPI_Comm_free(&shift->comm);
}

static inline void act_persistent(struct trial *trial) {
    struct shift shift = shift_begin(trial, trial->bundles);
    MPI_Request requests[2];
    (roll(&trial->own, 2) ? MPI_Send_init : MPI_Ssend_init)(WHOLE(&shift.out), shift.to, 0,
                                                            shift.comm, &requests[0]);
    MPI_Recv_init(WHOLE(&shift.in), MPI_ANY_SOURCE, 0, shift.comm, &requests[1]);
    for (int round = 0; round < shift.rounds; round++) {
        side_fill(&shift.out, shift_key(&shift, trial->team->rank, round));
        MPI_Startall(2, requests);
        compute(&trial->own);
        if (round == shift.rounds / 2)
            meanwhile();
        complete_all(&trial->own, 2, requests, (MPI_Status[2]){0});
        shift_check(&shift, round);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    shift_end(&shift);
}

static inline void act_sendrecv(struct trial *trial) {
    struct shift shift = shift_begin(trial, trial->bundles);
    for (int round = 0; round < shift.rounds; round++) {
        MPI_Request request = MPI_REQUEST_NULL;
        int way = roll(&trial->own, 4), to = shift.to, from = shift.from;
        side_fill(way < 2 ? &shift.out : &shift.in, shift_key(&shift, trial->team->rank, round));
        if (way == 0)
            MPI_Sendrecv(WHOLE(&shift.out), to, 0, WHOLE(&shift.in), from, 0, shift.comm,
                         MPI_STATUS_IGNORE);
        else if (way == 1)
            MPI_Isendrecv(WHOLE(&shift.out), to, 0, WHOLE(&shift.in), from, 0, shift.comm,
                          &request);
        else if (way == 2)
            MPI_Sendrecv_replace(WHOLE(&shift.in), to, 0, from, 0, shift.comm, MPI_STATUS_IGNORE);
        else
            MPI_Isendrecv_replace(WHOLE(&shift.in), to, 0, from, 0, shift.comm, &request);
        compute(&trial->own);
        complete_all(&trial->own, 1, &request, &(MPI_Status){0});
        shift_check(&shift, round);
    }
    shift_end(&shift);
}

/* ---- Partitions ---- */

/* Each partition gets its data only just before it is declared ready. */
static inline void ready_partitions(struct shift *shift, int partitions, MPI_Request request,
                                    bool pauses) {
    struct side *out = &shift->out;
    int order[MOST_PARTITIONS];
    long bytes = side_bytes(out, 0) / partitions;
    roll_order(&shift->trial->own, partitions, order);
    for (int i = 0; i < partitions; i++) {
        for (long byte = order[i] * bytes; byte < (order[i] + 1) * bytes; byte++)
            out->buffer[shape_locate(out->shapes, byte)] = *side_byte(out, 0, byte);
        if (roll(&shift->trial->own, 2))
            MPI_Pready(order[i], request);
        else
            MPI_Pready_list(1, &order[i], request);
        compute(&shift->trial->own);
        if (pauses && i == partitions / 2)
            meanwhile();
    }
}

static inline void check_a_partition(struct shift *shift, int partitions, MPI_Request request,
                                     int round) {
    int partition = roll(&shift->trial->own, partitions);
    long bytes = side_bytes(&shift->in, 0) / partitions;
    for (int arrived = 0; !arrived;)
        MPI_Parrived(request, partition, &arrived);
    for (long byte = partition * bytes; byte < (partition + 1) * bytes; byte++)
        CHECK_EQUAL(shift->in.buffer[shape_locate(shift->in.shapes, byte)],
                    content(shift_key(shift, shift->from, round), byte));
}

static inline void act_partitioned(struct trial *trial) {
    int given = 1 + roll(&trial->shared, MOST_PARTITIONS);
    int taken = 1 + roll(&trial->shared, MOST_PARTITIONS);
    struct shift shift = shift_begin(trial, (int)round_up(trial->bundles, (long)given * taken));
    MPI_Request requests[2];
    MPI_Psend_init(shift.out.buffer, given, shift.out.counts[0] / given, shift.out.types[0],
                   shift.to, 0, shift.comm, MPI_INFO_NULL, &requests[0]);
    MPI_Precv_init(shift.in.buffer, taken, shift.in.counts[0] / taken, shift.in.types[0],
                   shift.from, 0, shift.comm, MPI_INFO_NULL, &requests[1]);
    for (int round = 0; round < shift.rounds; round++) {
        side_expect(&shift.out, 0, shift_key(&shift, trial->team->rank, round));
        MPI_Startall(2, requests);
        ready_partitions(&shift, given, requests[0], round == shift.rounds / 2);
        if (!roll(&trial->own, 4))
            check_a_partition(&shift, taken, requests[1], round);
        complete_all(&trial->own, 2, requests, (MPI_Status[2]){0});
        shift_check(&shift, round);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    shift_end(&shift);
}

/* ---- Cancelled sends ---- */

/* Returns a bit for each send that was cancelled. The others may still be under way. */
static inline int send_and_cancel(struct shift *shift, int count, int units, struct side *sides,
                                  MPI_Request *requests) {
    struct dice *dice = &shift->trial->own;
    int cancelled = 0;
    for (int i = 0; i < count; i++) {
        side_of_units(&sides[i], dice, &shift->trial->unit, units);
        side_fill(&sides[i], shift_key(shift, shift->trial->team->rank, i));
        (roll(dice, 2) ? MPI_Isend : MPI_Issend)(WHOLE(&sides[i]), shift->to, 0, shift->comm,
                                                 &requests[i]);
    }
    for (int i = 0; i < count; i++) {
        MPI_Status status;
        if (roll(dice, 2))
            continue;
        MPI_Cancel(&requests[i]);
        MPI_Wait(&requests[i], &status);
        cancelled |= was_cancelled(&status) << i;
    }
    return cancelled;
}

/* Exactly the messages whose cancelling failed arrive, in order, while some receives race it. */
static inline void act_withdrawals(struct trial *trial) {
    struct shift shift = shift_begin(trial, 0);
    int count = 1 + roll(&trial->shared, MOST_WITHDRAWALS), early = roll(&trial->own, count + 1);
    int units = trial->bundles * MOST_BLOCKS, lost = 0, next = 0;
    struct side *sent = check_allocate(2L * count, sizeof *sent), *got = sent + count;
    MPI_Request sends[MOST_WITHDRAWALS], receives[MOST_WITHDRAWALS];
    for (int i = 0; i < count; i++) {
        side_of_units(&got[i], &trial->own, &trial->unit, units);
        if (i < early)
            MPI_Irecv(WHOLE(&got[i]), shift.from, 0, shift.comm, &receives[i]);
    }
    int cancelled = send_and_cancel(&shift, count, units, sent, sends);
    MPI_Sendrecv(&cancelled, 1, MPI_INT, shift.to, 1, &lost, 1, MPI_INT, shift.from, 1, shift.comm,
                 MPI_STATUS_IGNORE);
    for (int i = 0; i < count; i++, next++) {
        MPI_Status status;
        while (lost >> next & 1)
            next++;
        if (i >= early)
            MPI_Irecv(WHOLE(&got[i]), shift.from, 0, shift.comm, &receives[i]);
        if (next >= count)
            MPI_Cancel(&receives[i]);
        else
            side_expect(&got[i], 0, shift_key(&shift, shift.from, next));
        MPI_Wait(&receives[i], &status);
        CHECK_EQUAL(was_cancelled(&status), next >= count);
        side_retire(&got[i]);
    }
    complete_all(&trial->own, count, sends, (MPI_Status[MOST_WITHDRAWALS]){0});
    for (int i = 0; i < count; i++)
        side_retire(&sent[i]);
    free(sent);
    tallies[MESSAGES] += count;
    shift_end(&shift);
}
