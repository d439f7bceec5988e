/* Matching in a queue that stays `size` entries deep. Each entry has a tag of its own. A step takes
 * a few from all over the queue and puts them back at its end; the time is that of one of them. */
#include "pairs.h"

enum { DEEPEST = 1 << 17, BATCH = 64 };

static MPI_Request requests[DEEPEST];
static int source;

/* With the option "wildcards", receives take any source. */
static void prepare_queue(struct trial *trial) {
    if (trial->size < BATCH || trial->size > DEEPEST)
        fail("a queue must be from 64 to 131072 deep");
    trial->operations = BATCH;
    trial_reserve(trial, trial->size * sizeof(double), trial->size * sizeof(double));
    source = trial->partner >= 0 && trial_has(trial, "wildcards") ? MPI_ANY_SOURCE : partner(trial);
}

/* A prime above every depth gives different slots within a step, and each step starts elsewhere. */
static int slot_of(const struct trial *trial, long step, int i) {
    unsigned long start = (unsigned long)step * 0x9E3779B97F4A7C15UL >> 40;
    return (int)((start + i * 2654435761UL) % trial->size);
}

static void post(const struct trial *trial, int slot) {
    MPI_Irecv((double *)trial->in + slot, 1, MPI_DOUBLE, source, DATA_TAG + slot, MPI_COMM_WORLD,
              &requests[slot]);
}

static void send_value(const struct trial *trial, int slot, double value) {
    MPI_Send(&value, 1, MPI_DOUBLE, partner(trial), DATA_TAG + slot, MPI_COMM_WORLD);
}

static void complete_checked(const struct trial *trial, int slot, double value) {
    MPI_Wait(&requests[slot], MPI_STATUS_IGNORE);
    check_received(trial, slot * sizeof value, sizeof value, value);
}

static void prepare_posted(struct trial *trial) {
    prepare_queue(trial);
    for (int slot = 0; slot < (int)trial->size && !trial->leads; slot++)
        post(trial, slot);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void match_posted(const struct trial *trial, long step) {
    for (int i = 0; i < BATCH; i++) {
        int slot = slot_of(trial, step, i);
        if (trial->leads) {
            send_value(trial, slot, (double)(step + slot));
        } else {
            complete_checked(trial, slot, (double)(step + slot));
            post(trial, slot);
        }
    }
    (trial->leads ? await_partner : signal_partner)(trial);
}

static void finish_posted(const struct trial *trial, long last_step) {
    (void)last_step;
    for (int slot = 0; slot < (int)trial->size; slot++)
        (trial->leads ? send_value : complete_checked)(trial, slot, slot);
}

/* The send may not end before its receive, so it keeps a request. */
static void send_ahead(const struct trial *trial, int slot) {
    double *value = (double *)trial->out + slot;
    *value = slot;
    MPI_Isend(value, 1, MPI_DOUBLE, partner(trial), DATA_TAG + slot, MPI_COMM_WORLD,
              &requests[slot]);
}

static void prepare_unexpected(struct trial *trial) {
    prepare_queue(trial);
    for (int slot = 0; slot < (int)trial->size && trial->leads; slot++)
        send_ahead(trial, slot);
    (trial->leads ? signal_partner : await_partner)(trial);
}

static void match_unexpected(const struct trial *trial, long step) {
    for (int i = 0; i < BATCH; i++) {
        int slot = slot_of(trial, step, i);
        if (trial->leads) {
            MPI_Wait(&requests[slot], MPI_STATUS_IGNORE);
            send_ahead(trial, slot);
        } else {
            ((double *)trial->in)[slot] = -1;
            post(trial, slot);
            complete_checked(trial, slot, slot);
        }
    }
    signal_partner(trial);
    await_partner(trial);
}

static void finish_unexpected(const struct trial *trial, long last_step) {
    (void)last_step;
    for (int slot = 0; slot < (int)trial->size; slot++) {
        if (trial->leads)
            MPI_Wait(&requests[slot], MPI_STATUS_IGNORE);
        else
            MPI_Recv(trial->in, 1, MPI_DOUBLE, partner(trial), MPI_ANY_TAG, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    }
}

const struct kernel queue_kernels[] = {
    {"posted", prepare_posted, match_posted, finish_posted},
    {"unexpected", prepare_unexpected, match_unexpected, finish_unexpected},
    {0},
};
