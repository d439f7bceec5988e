/* Point-to-point kernels. The ranks work in pairs, all pairs at once. */
#include <mpi.h>
#include <stdlib.h>

#include "kernels.h"

enum { WIDEST_WINDOW = 64, WINDOW_BYTES = 16 << 20, DEEPEST_QUEUE = 1 << 17, SIGNAL_TAG = 0 };

static MPI_Request requests[DEEPEST_QUEUE];

static int partner(const struct trial *trial) {
    return trial->partner < 0 ? MPI_PROC_NULL : trial->partner;
}

static void signal_partner(const struct trial *trial) {
    MPI_Send(NULL, 0, MPI_BYTE, partner(trial), SIGNAL_TAG, MPI_COMM_WORLD);
}

static void await_partner(const struct trial *trial) {
    MPI_Recv(NULL, 0, MPI_BYTE, partner(trial), SIGNAL_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void check_received(const struct trial *trial, size_t offset, size_t size, double value) {
    if (trial->partner >= 0)
        payload_check(trial->in + offset, size, value);
}

/* ---- Ping-pong: the time of one message, one way ---- */

/* Every layout holds data at the start of each cache line that it spans. */
static struct {
    MPI_Datatype type;
    int count, is_derived;
    size_t span;
} layout;

static void use_layout(struct trial *trial, MPI_Datatype type, size_t count, size_t span) {
    if (layout.is_derived)
        MPI_Type_free(&layout.type);
    layout.is_derived = type != MPI_BYTE;
    layout.type = type;
    layout.count = (int)count;
    layout.span = span;
    if (layout.is_derived)
        MPI_Type_commit(&layout.type);
    trial_reserve(trial, span, span);
    trial->operations = 2;
}

static void prepare_contiguous(struct trial *trial) {
    use_layout(trial, MPI_BYTE, trial->size, trial->size);
}

static void prepare_vector(struct trial *trial, int block) {
    MPI_Datatype type;
    trial->size -= trial->size % (block * sizeof(double));
    MPI_Type_vector((int)(trial->size / sizeof(double)) / block, block, 2 * block, MPI_DOUBLE,
                    &type);
    use_layout(trial, type, 1, 2 * trial->size);
}

/* Every other double. */
static void prepare_strided(struct trial *trial) {
    prepare_vector(trial, 1);
}

/* Every other group of four doubles. */
static void prepare_blocks(struct trial *trial) {
    prepare_vector(trial, 4);
}

struct particle {
    double position[3];
    int id;
    double charge;
    char kind;
    double scratch[2]; /* not sent */
};
_Static_assert(sizeof(struct particle) == LINE, "a particle starts each line");

/* The size is that of the array of particles. */
static void prepare_struct(struct trial *trial) {
    int lengths[] = {3, 1, 1, 1};
    MPI_Aint offsets[] = {offsetof(struct particle, position), offsetof(struct particle, id),
                          offsetof(struct particle, charge), offsetof(struct particle, kind)};
    MPI_Datatype types[] = {MPI_DOUBLE, MPI_INT, MPI_DOUBLE, MPI_CHAR}, fields, particle;
    MPI_Type_create_struct(4, lengths, offsets, types, &fields);
    MPI_Type_create_resized(fields, 0, sizeof(struct particle), &particle);
    MPI_Type_free(&fields);
    trial->size -= trial->size % sizeof(struct particle);
    use_layout(trial, particle, trial->size / sizeof(struct particle), trial->size);
}

static void ping_pong(const struct trial *trial, long step) {
    for (int turn = 0; turn < 2; turn++) {
        if (turn != trial->leads) {
            payload_write(trial->out, layout.span, (double)step);
            MPI_Send(trial->out, layout.count, layout.type, partner(trial), 1, MPI_COMM_WORLD);
        } else {
            MPI_Recv(trial->in, layout.count, layout.type, partner(trial), 1, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
            check_received(trial, 0, layout.span, (double)step);
        }
    }
}

/* ---- Stream: the time per message in a window of nonblocking ones ---- */

static void prepare_stream(struct trial *trial) {
    size_t window = trial->size ? WINDOW_BYTES / trial->size : WIDEST_WINDOW;
    trial->operations = window > WIDEST_WINDOW ? WIDEST_WINDOW : window ? (int)window : 1;
    trial_reserve(trial, trial->operations * trial->size, trial->operations * trial->size);
}

static void stream(const struct trial *trial, long step) {
    size_t size = trial->size;
    for (int i = 0; i < trial->operations; i++) {
        if (trial->leads) {
            payload_write(trial->out + i * size, size, (double)(step + i));
            MPI_Isend(trial->out + i * size, (int)size, MPI_BYTE, partner(trial), 1, MPI_COMM_WORLD,
                      &requests[i]);
        } else {
            MPI_Irecv(trial->in + i * size, (int)size, MPI_BYTE, partner(trial), 1, MPI_COMM_WORLD,
                      &requests[i]);
        }
    }
    MPI_Waitall(trial->operations, requests, MPI_STATUSES_IGNORE);
    if (trial->leads) {
        await_partner(trial);
        return;
    }
    for (int i = 0; i < trial->operations; i++)
        check_received(trial, i * size, size, (double)(step + i));
    signal_partner(trial);
}

/* ---- Queues: the time per message, where the size is the depth of the queue ---- */

static void prepare_queue(struct trial *trial) {
    if (trial->size > DEEPEST_QUEUE)
        fail("the queue is too deep");
    trial->operations = (int)trial->size;
    trial_reserve(trial, trial->size * sizeof(double), trial->size * sizeof(double));
}

/* A prime above every depth visits each position once, in no order that favours a list's end. */
static int scattered(const struct trial *trial, int i) {
    return (int)(i * 2654435761LL % trial->operations);
}

static void check_queue(const struct trial *trial, long step) {
    for (int i = 0; i < trial->operations; i++)
        check_received(trial, i * sizeof(double), sizeof(double), (double)(step + i));
}

static void posted_queue(const struct trial *trial, long step) {
    if (trial->leads) {
        await_partner(trial);
        for (int i = 0; i < trial->operations; i++) {
            int slot = scattered(trial, i);
            double value = (double)(step + slot);
            MPI_Send(&value, 1, MPI_DOUBLE, partner(trial), 1 + slot, MPI_COMM_WORLD);
        }
        return;
    }
    for (int i = 0; i < trial->operations; i++)
        MPI_Irecv((double *)trial->in + i, 1, MPI_DOUBLE, partner(trial), 1 + i, MPI_COMM_WORLD,
                  &requests[i]);
    signal_partner(trial);
    MPI_Waitall(trial->operations, requests, MPI_STATUSES_IGNORE);
    check_queue(trial, step);
}

static void unexpected_queue(const struct trial *trial, long step) {
    if (trial->leads) {
        double *values = (double *)trial->out;
        for (int i = 0; i < trial->operations; i++) {
            values[i] = (double)(step + i);
            MPI_Isend(&values[i], 1, MPI_DOUBLE, partner(trial), 1 + i, MPI_COMM_WORLD,
                      &requests[i]);
        }
        signal_partner(trial);
        MPI_Waitall(trial->operations, requests, MPI_STATUSES_IGNORE);
        await_partner(trial);
        return;
    }
    await_partner(trial);
    for (int i = 0; i < trial->operations; i++) {
        int slot = scattered(trial, i);
        MPI_Recv((double *)trial->in + slot, 1, MPI_DOUBLE, partner(trial), 1 + slot,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    check_queue(trial, step);
    signal_partner(trial);
}

const struct kernel pair_kernels[] = {
    {"latency", prepare_contiguous, ping_pong},
    {"strided", prepare_strided, ping_pong},
    {"blocks", prepare_blocks, ping_pong},
    {"struct", prepare_struct, ping_pong},
    {"stream", prepare_stream, stream},
    {"posted", prepare_queue, posted_queue},
    {"unexpected", prepare_queue, unexpected_queue},
    {NULL, NULL, NULL},
};
