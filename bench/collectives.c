/* Collective kernels, on doubles. The size is that of one rank's block; in a v or w form every
 * other block has half of that. The root moves on at every step, so that it cannot run ahead and
 * turn the time of a call into that of a pipeline stage.
 *
 * Options: "nonblocking" and "persistent", each waited for at once; "split", for a communicator
 * other than the world; "in_place", for allreduce. */
#include "kernels.h"

enum { MOST_RANKS = 1024 };

static enum { BLOCKING, NONBLOCKING, PERSISTENT } form;
static MPI_Comm comm;
static MPI_Request request, persistent[MOST_RANKS]; /* one for each root */
static int in_place;

static void complete(MPI_Request *which) {
    MPI_Wait(which, MPI_STATUS_IGNORE);
}

#if HAS_MPI_4
#define MAKE_PERSISTENT(Name, made, ...) MPI_##Name##_init(__VA_ARGS__, comm, MPI_INFO_NULL, made)
#else
#define MAKE_PERSISTENT(Name, made, ...) fail("this MPI has no persistent collectives")
#endif

/* Name and name are the call's, as in Bcast and bcast. The root is 0 where there is none. */
#define COLLECTIVE(root, Name, name, ...)                                                          \
    do {                                                                                           \
        if (form == BLOCKING) {                                                                    \
            MPI_##Name(__VA_ARGS__, comm);                                                         \
        } else if (form == NONBLOCKING) {                                                          \
            MPI_I##name(__VA_ARGS__, comm, &request);                                              \
            complete(&request);                                                                    \
        } else {                                                                                   \
            if (persistent[root] == MPI_REQUEST_NULL)                                              \
                MAKE_PERSISTENT(Name, &persistent[root], __VA_ARGS__);                             \
            MPI_Start(&persistent[root]);                                                          \
            complete(&persistent[root]);                                                           \
        }                                                                                          \
    } while (0)

/* ---- Blocks: where each lies in a buffer that has several ---- */

static int blocks, own_count; /* own_count is the length of a buffer that has one */
static int counts[MOST_RANKS], offsets[MOST_RANKS], byte_offsets[MOST_RANKS];
static MPI_Aint address_offsets[MOST_RANKS];
static MPI_Datatype types[MOST_RANKS];
static int peers[MOST_RANKS]; /* the rank that each block is from or for */

enum lengths { EVEN, BY_OWNER, BY_PAIR };

static int count_between(const struct trial *trial, enum lengths lengths, int peer) {
    int count = (int)(trial->size / sizeof(double));
    int is_short = lengths != EVEN && (peer + (lengths == BY_PAIR ? trial->rank : 0)) % 2;
    return is_short ? (count + 1) / 2 : count;
}

static void lay_out(struct trial *trial, enum lengths lengths) {
    size_t end = 0;
    for (int i = 0; i < blocks; i++) {
        counts[i] = count_between(trial, lengths, peers[i]);
        offsets[i] = (int)(end / sizeof(double));
        address_offsets[i] = byte_offsets[i] = (int)end;
        types[i] = MPI_DOUBLE;
        end += counts[i] * sizeof(double);
    }
    own_count = count_between(trial, lengths, trial->rank);
    end = end > trial->size ? end : trial->size;
    trial_reserve(trial, end, end);
}

/* Keeps `count` blocks, for the ranks from 0 up. */
static void prepare_form(struct trial *trial, int count) {
    static MPI_Comm split;
    static int has_split;
    if (trial->ranks > MOST_RANKS)
        fail("too many ranks");
    if (trial_has(trial, "split") && !has_split++)
        MPI_Comm_split(MPI_COMM_WORLD, 0, trial->rank, &split);
    comm = trial_has(trial, "split") ? split : MPI_COMM_WORLD;
    form = trial_has(trial, "persistent")    ? PERSISTENT
           : trial_has(trial, "nonblocking") ? NONBLOCKING
                                             : BLOCKING;
    in_place = trial_has(trial, "in_place");
    for (int i = 0; i < trial->ranks; i++) {
        persistent[i] = MPI_REQUEST_NULL;
        peers[i] = i;
    }
    blocks = count;
    if (form == PERSISTENT && trial->warm_up < trial->ranks)
        trial->warm_up = trial->ranks; /* which makes every root's request */
    if (form == PERSISTENT && !HAS_MPI_4)
        trial->operations = 0;
}

static void prepare_one(struct trial *trial) {
    prepare_form(trial, 0);
    lay_out(trial, EVEN);
}

static void prepare_all(struct trial *trial, enum lengths lengths) {
    prepare_form(trial, trial->ranks);
    lay_out(trial, lengths);
}

/* The ranks form a ring. */
static void prepare_neighbours(struct trial *trial, enum lengths lengths) {
    static MPI_Comm ring;
    static int has_ring;
    int ones[] = {1, 1};
    prepare_form(trial, trial->ranks > 2 ? 2 : 1);
    peers[0] = (trial->rank + 1) % trial->ranks;
    peers[1] = (trial->rank + trial->ranks - 1) % trial->ranks;
    if (!has_ring++)
        MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, blocks, peers, ones, blocks, peers, ones,
                                       MPI_INFO_NULL, 0, &ring);
    comm = ring;
    lay_out(trial, lengths);
}

/* clang-format off */
static void all_even(struct trial *trial) { prepare_all(trial, EVEN); }
static void all_by_owner(struct trial *trial) { prepare_all(trial, BY_OWNER); }
static void all_by_pair(struct trial *trial) { prepare_all(trial, BY_PAIR); }
static void ring_even(struct trial *trial) { prepare_neighbours(trial, EVEN); }
static void ring_by_owner(struct trial *trial) { prepare_neighbours(trial, BY_OWNER); }
static void ring_by_pair(struct trial *trial) { prepare_neighbours(trial, BY_PAIR); }
/* clang-format on */

static void finish(const struct trial *trial, long last_step) {
    (void)last_step;
    for (int i = 0; i < trial->ranks; i++)
        if (persistent[i] != MPI_REQUEST_NULL)
            MPI_Request_free(&persistent[i]);
}

static void write_own(const struct trial *trial, long value) {
    payload_write(trial->out, own_count * sizeof(double), (double)value);
}

static void check_own(const struct trial *trial, long value) {
    payload_check(trial->in, own_count * sizeof(double), (double)value);
}

/* Each block holds first + its peer. */
static void write_blocks(const struct trial *trial, long first) {
    for (int i = 0; i < blocks; i++)
        payload_write(trial->out + byte_offsets[i], counts[i] * sizeof(double),
                      (double)(first + peers[i]));
}

static void check_blocks(const struct trial *trial, long first) {
    for (int i = 0; i < blocks; i++)
        payload_check(trial->in + byte_offsets[i], counts[i] * sizeof(double),
                      (double)(first + peers[i]));
}

/* ---- Kernels ---- */

/* The arguments that describe a buffer, in each form. */
#define ONE(buffer) buffer, own_count, MPI_DOUBLE
#define V(buffer) buffer, counts, offsets, MPI_DOUBLE
#define W(buffer, offsets) buffer, counts, offsets, types
#define SUM(trial) (trial)->out, (trial)->in, own_count, MPI_DOUBLE, MPI_SUM

static int root_at(const struct trial *trial, long step) {
    return (int)(step % trial->ranks);
}

/* Of first + rank over the lowest ranks. */
static long sum(long first, int ranks) {
    return first * ranks + ranks * (ranks - 1) / 2;
}

static void barrier(const struct trial *trial, long step) {
    (void)trial;
    (void)step;
    if (form == BLOCKING) {
        MPI_Barrier(comm);
        return;
    }
    if (form == NONBLOCKING)
        MPI_Ibarrier(comm, &request);
#if HAS_MPI_4
    else if (persistent[0] == MPI_REQUEST_NULL)
        MPI_Barrier_init(comm, MPI_INFO_NULL, persistent);
#endif
    if (form == PERSISTENT)
        MPI_Start(persistent);
    complete(form == PERSISTENT ? persistent : &request);
}

static void bcast(const struct trial *trial, long step) {
    int root = root_at(trial, step);
    if (trial->rank == root)
        write_own(trial, step);
    COLLECTIVE(root, Bcast, bcast, ONE(trial->rank == root ? trial->out : trial->in), root);
    if (trial->rank != root)
        check_own(trial, step);
}

static void reduce(const struct trial *trial, long step) {
    int root = root_at(trial, step);
    write_own(trial, step + trial->rank);
    COLLECTIVE(root, Reduce, reduce, SUM(trial), root);
    if (trial->rank == root)
        check_own(trial, sum(step, trial->ranks));
}

static void allreduce(const struct trial *trial, long step) {
    payload_write(in_place ? trial->in : trial->out, own_count * sizeof(double),
                  (double)(step + trial->rank));
    COLLECTIVE(0, Allreduce, allreduce, in_place ? MPI_IN_PLACE : trial->out, ONE(trial->in),
               MPI_SUM);
    check_own(trial, sum(step, trial->ranks));
}

static void scan(const struct trial *trial, long step) {
    write_own(trial, step + trial->rank);
    COLLECTIVE(0, Scan, scan, SUM(trial));
    check_own(trial, sum(step, trial->rank + 1));
}

static void exscan(const struct trial *trial, long step) {
    write_own(trial, step + trial->rank);
    COLLECTIVE(0, Exscan, exscan, SUM(trial));
    if (trial->rank > 0)
        check_own(trial, sum(step, trial->rank));
}

/* The rest come in families, whose members differ only in the call. */
#define GATHER(Name, name, ...)                                                                    \
    static void name(const struct trial *trial, long step) {                                       \
        int root = root_at(trial, step);                                                           \
        write_own(trial, step + trial->rank);                                                      \
        COLLECTIVE(root, Name, name, ONE(trial->out), __VA_ARGS__, root);                          \
        if (trial->rank == root)                                                                   \
            check_blocks(trial, step);                                                             \
    }
GATHER(Gather, gather, ONE(trial->in))
GATHER(Gatherv, gatherv, V(trial->in))

#define SCATTER(Name, name, ...)                                                                   \
    static void name(const struct trial *trial, long step) {                                       \
        int root = root_at(trial, step);                                                           \
        if (trial->rank == root)                                                                   \
            write_blocks(trial, step);                                                             \
        COLLECTIVE(root, Name, name, __VA_ARGS__, ONE(trial->in), root);                           \
        check_own(trial, step + trial->rank);                                                      \
    }
SCATTER(Scatter, scatter, ONE(trial->out))
SCATTER(Scatterv, scatterv, V(trial->out))

#define ALLGATHER(Name, name, ...)                                                                 \
    static void name(const struct trial *trial, long step) {                                       \
        write_own(trial, step + trial->rank);                                                      \
        COLLECTIVE(0, Name, name, ONE(trial->out), __VA_ARGS__);                                   \
        check_blocks(trial, step);                                                                 \
    }
ALLGATHER(Allgather, allgather, ONE(trial->in))
ALLGATHER(Allgatherv, allgatherv, V(trial->in))
ALLGATHER(Neighbor_allgather, neighbor_allgather, ONE(trial->in))
ALLGATHER(Neighbor_allgatherv, neighbor_allgatherv, V(trial->in))

#define ALLTOALL(Name, name, ...)                                                                  \
    static void name(const struct trial *trial, long step) {                                       \
        write_blocks(trial, step + trial->rank);                                                   \
        COLLECTIVE(0, Name, name, __VA_ARGS__);                                                    \
        check_blocks(trial, step + trial->rank);                                                   \
    }
ALLTOALL(Alltoall, alltoall, ONE(trial->out), ONE(trial->in))
ALLTOALL(Alltoallv, alltoallv, V(trial->out), V(trial->in))
ALLTOALL(Alltoallw, alltoallw, W(trial->out, byte_offsets), W(trial->in, byte_offsets))
ALLTOALL(Neighbor_alltoall, neighbor_alltoall, ONE(trial->out), ONE(trial->in))
ALLTOALL(Neighbor_alltoallv, neighbor_alltoallv, V(trial->out), V(trial->in))
ALLTOALL(Neighbor_alltoallw, neighbor_alltoallw, W(trial->out, address_offsets),
         W(trial->in, address_offsets))

#define REDUCE_SCATTER(Name, name, lengths)                                                        \
    static void name(const struct trial *trial, long step) {                                       \
        write_blocks(trial, step + trial->rank);                                                   \
        COLLECTIVE(0, Name, name, trial->out, trial->in, lengths, MPI_DOUBLE, MPI_SUM);            \
        check_own(trial, sum(step + trial->rank, trial->ranks));                                   \
    }
REDUCE_SCATTER(Reduce_scatter_block, reduce_scatter_block, own_count)
REDUCE_SCATTER(Reduce_scatter, reduce_scatter, counts)

#define KERNEL(name, prepare)                                                                      \
    { #name, prepare, name, finish }

const struct kernel collective_kernels[] = {
    KERNEL(barrier, prepare_one),
    KERNEL(bcast, prepare_one),
    KERNEL(reduce, prepare_one),
    KERNEL(allreduce, prepare_one),
    KERNEL(scan, prepare_one),
    KERNEL(exscan, prepare_one),
    KERNEL(gather, all_even),
    KERNEL(gatherv, all_by_owner),
    KERNEL(scatter, all_even),
    KERNEL(scatterv, all_by_owner),
    KERNEL(allgather, all_even),
    KERNEL(allgatherv, all_by_owner),
    KERNEL(alltoall, all_even),
    KERNEL(alltoallv, all_by_pair),
    KERNEL(alltoallw, all_by_pair),
    KERNEL(reduce_scatter_block, all_even),
    KERNEL(reduce_scatter, all_by_owner),
    KERNEL(neighbor_allgather, ring_even),
    KERNEL(neighbor_allgatherv, ring_by_owner),
    KERNEL(neighbor_alltoall, ring_even),
    KERNEL(neighbor_alltoallv, ring_by_pair),
    KERNEL(neighbor_alltoallw, ring_by_pair),
    {0},
};
