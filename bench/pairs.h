/* pairs.h - what the point-to-point kernels share. The ranks work in pairs, all pairs at once; an
 * odd one out makes the same calls to MPI_PROC_NULL. */
#pragma once

#include "kernels.h"

enum { SIGNAL_TAG, DATA_TAG };

static inline int partner(const struct trial *trial) {
    return trial->partner < 0 ? MPI_PROC_NULL : trial->partner;
}

static inline void signal_partner(const struct trial *trial) {
    MPI_Send(NULL, 0, MPI_BYTE, partner(trial), SIGNAL_TAG, MPI_COMM_WORLD);
}

static inline void await_partner(const struct trial *trial) {
    MPI_Recv(NULL, 0, MPI_BYTE, partner(trial), SIGNAL_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static inline void check_received(const struct trial *trial, size_t offset, size_t size,
                                  double value) {
    if (trial->partner >= 0)
        payload_check(trial->in + offset, size, value);
}

/* A step is a round trip, and the time is that of one message, one way. */
static inline void prepare_ping_pong(struct trial *trial) {
    trial_reserve(trial, trial->size, trial->size);
    trial->operations = 2;
}

/* Both move `size` bytes: one from trial->out, the other to trial->in. */
static inline void ping_pong_with(const struct trial *trial, long step,
                                  void (*send)(const struct trial *),
                                  void (*receive)(const struct trial *)) {
    for (int turn = 0; turn < 2 && trial->partner >= 0; turn++) {
        if (turn != trial->leads) {
            payload_write(trial->out, trial->size, (double)step);
            send(trial);
        } else {
            receive(trial);
            payload_check(trial->in, trial->size, (double)step);
        }
    }
}

static inline void send_plain(const struct trial *trial) {
    MPI_Send(trial->out, (int)trial->size, MPI_BYTE, trial->partner, DATA_TAG, MPI_COMM_WORLD);
}

static inline void receive_plain(const struct trial *trial) {
    MPI_Recv(trial->in, (int)trial->size, MPI_BYTE, trial->partner, DATA_TAG, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
}
