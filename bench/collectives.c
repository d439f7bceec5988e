/* Collective kernels, on doubles. The size is that of one rank's block. The root moves on at every
 * step, so that it cannot run ahead and turn the time of a call into that of a pipeline stage. */
#include <mpi.h>

#include "kernels.h"

/* Name and name are the call's, as in Bcast and bcast. A nonblocking one is waited for at once. */
#define COLLECTIVE(trial, Name, name, ...)                                                         \
    ((trial)->nonblocking                                                                          \
         ? (MPI_I##name(__VA_ARGS__, &request), MPI_Wait(&request, MPI_STATUS_IGNORE))             \
         : MPI_##Name(__VA_ARGS__))

static MPI_Request request;

static int count(const struct trial *trial) {
    return (int)(trial->size / sizeof(double));
}

static int root(const struct trial *trial, long step) {
    return (int)(step % trial->ranks);
}

static void prepare_one_block(struct trial *trial) {
    trial->size = count(trial) * sizeof(double);
    trial_reserve(trial, trial->size, trial->size);
}

static void prepare_block_per_rank(struct trial *trial) {
    trial->size = count(trial) * sizeof(double);
    trial_reserve(trial, trial->ranks * trial->size, trial->ranks * trial->size);
}

static void prepare_nonblocking(struct trial *trial) {
    prepare_one_block(trial);
    trial->nonblocking = 1;
}

static void prepare_nonblocking_per_rank(struct trial *trial) {
    prepare_block_per_rank(trial);
    trial->nonblocking = 1;
}

/* Block i holds first + i. */
static void write_blocks(const struct trial *trial, int blocks, long first) {
    for (int i = 0; i < blocks; i++)
        payload_write(trial->out + i * trial->size, trial->size, (double)(first + i));
}

static void check_blocks(const struct trial *trial, int blocks, long first) {
    for (int i = 0; i < blocks; i++)
        payload_check(trial->in + i * trial->size, trial->size, (double)(first + i));
}

/* Of first + rank over the lowest ranks. */
static long sum(long first, int ranks) {
    return first * ranks + ranks * (ranks - 1) / 2;
}

static void barrier(const struct trial *trial, long step) {
    (void)step;
    COLLECTIVE(trial, Barrier, barrier, MPI_COMM_WORLD);
}

static void bcast(const struct trial *trial, long step) {
    int is_root = trial->rank == root(trial, step);
    write_blocks(trial, is_root, step);
    COLLECTIVE(trial, Bcast, bcast, is_root ? trial->out : trial->in, count(trial), MPI_DOUBLE,
               root(trial, step), MPI_COMM_WORLD);
    check_blocks(trial, !is_root, step);
}

static void reduce(const struct trial *trial, long step) {
    write_blocks(trial, 1, step + trial->rank);
    COLLECTIVE(trial, Reduce, reduce, trial->out, trial->in, count(trial), MPI_DOUBLE, MPI_SUM,
               root(trial, step), MPI_COMM_WORLD);
    check_blocks(trial, trial->rank == root(trial, step), sum(step, trial->ranks));
}

static void allreduce(const struct trial *trial, long step) {
    write_blocks(trial, 1, step + trial->rank);
    COLLECTIVE(trial, Allreduce, allreduce, trial->out, trial->in, count(trial), MPI_DOUBLE,
               MPI_SUM, MPI_COMM_WORLD);
    check_blocks(trial, 1, sum(step, trial->ranks));
}

static void scan(const struct trial *trial, long step) {
    write_blocks(trial, 1, step + trial->rank);
    MPI_Scan(trial->out, trial->in, count(trial), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    check_blocks(trial, 1, sum(step, trial->rank + 1));
}

static void gather(const struct trial *trial, long step) {
    write_blocks(trial, 1, step + trial->rank);
    MPI_Gather(trial->out, count(trial), MPI_DOUBLE, trial->in, count(trial), MPI_DOUBLE,
               root(trial, step), MPI_COMM_WORLD);
    check_blocks(trial, trial->rank == root(trial, step) ? trial->ranks : 0, step);
}

static void scatter(const struct trial *trial, long step) {
    write_blocks(trial, trial->rank == root(trial, step) ? trial->ranks : 0, step);
    MPI_Scatter(trial->out, count(trial), MPI_DOUBLE, trial->in, count(trial), MPI_DOUBLE,
                root(trial, step), MPI_COMM_WORLD);
    check_blocks(trial, 1, step + trial->rank);
}

static void allgather(const struct trial *trial, long step) {
    write_blocks(trial, 1, step + trial->rank);
    COLLECTIVE(trial, Allgather, allgather, trial->out, count(trial), MPI_DOUBLE, trial->in,
               count(trial), MPI_DOUBLE, MPI_COMM_WORLD);
    check_blocks(trial, trial->ranks, step);
}

static void alltoall(const struct trial *trial, long step) {
    write_blocks(trial, trial->ranks, step + trial->rank);
    COLLECTIVE(trial, Alltoall, alltoall, trial->out, count(trial), MPI_DOUBLE, trial->in,
               count(trial), MPI_DOUBLE, MPI_COMM_WORLD);
    check_blocks(trial, trial->ranks, step + trial->rank);
}

static void reduce_scatter(const struct trial *trial, long step) {
    write_blocks(trial, trial->ranks, step + trial->rank);
    MPI_Reduce_scatter_block(trial->out, trial->in, count(trial), MPI_DOUBLE, MPI_SUM,
                             MPI_COMM_WORLD);
    check_blocks(trial, 1, sum(step + trial->rank, trial->ranks));
}

const struct kernel collective_kernels[] = {
    {"barrier", NULL, barrier},
    {"bcast", prepare_one_block, bcast},
    {"reduce", prepare_one_block, reduce},
    {"allreduce", prepare_one_block, allreduce},
    {"scan", prepare_one_block, scan},
    {"gather", prepare_block_per_rank, gather},
    {"scatter", prepare_block_per_rank, scatter},
    {"allgather", prepare_block_per_rank, allgather},
    {"alltoall", prepare_block_per_rank, alltoall},
    {"reduce_scatter", prepare_block_per_rank, reduce_scatter},
    {"ibarrier", prepare_nonblocking, barrier},
    {"ibcast", prepare_nonblocking, bcast},
    {"ireduce", prepare_nonblocking, reduce},
    {"iallreduce", prepare_nonblocking, allreduce},
    {"iallgather", prepare_nonblocking_per_rank, allgather},
    {"ialltoall", prepare_nonblocking_per_rank, alltoall},
    {NULL, NULL, NULL},
};
