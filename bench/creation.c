/* Making and freeing a communicator, in the way that an option names. With "used", each also
 * carries one allreduce, so that a library gains nothing by putting work off. */
#include "kernels.h"

#define WORLD MPI_COMM_WORLD

/* Each returns the number of ranks that the new communicator should have. */
static int by_dup(const struct trial *trial, MPI_Comm *comm) {
    MPI_Comm_dup(WORLD, comm);
    return trial->ranks;
}

static int by_idup(const struct trial *trial, MPI_Comm *comm) {
    MPI_Request request;
    MPI_Comm_idup(WORLD, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return trial->ranks;
}

static int by_split(const struct trial *trial, MPI_Comm *comm) {
    MPI_Comm_split(WORLD, trial->leads, -trial->rank, comm);
    return trial->leads ? trial->ranks / 2 : trial->ranks - trial->ranks / 2;
}

static int by_host(const struct trial *trial, MPI_Comm *comm) {
    (void)trial;
    static int first_size;
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, comm);
    if (!first_size)
        MPI_Comm_size(*comm, &first_size);
    return first_size;
}

static int by_group(const struct trial *trial, MPI_Comm *comm) {
    MPI_Group world, reversed;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_range_incl(world, 1, (int[][3]){{trial->ranks - 1, 0, -1}}, &reversed);
    MPI_Comm_create_group(WORLD, reversed, 0, comm);
    MPI_Group_free(&reversed);
    MPI_Group_free(&world);
    return trial->ranks;
}

static int by_grid(const struct trial *trial, MPI_Comm *comm) {
    int sides[2] = {0, 0};
    MPI_Dims_create(trial->ranks, 2, sides);
    MPI_Cart_create(WORLD, 2, sides, (int[]){1, 1}, 0, comm);
    return trial->ranks;
}

static int by_graph(const struct trial *trial, MPI_Comm *comm) {
    int next = (trial->rank + 1) % trial->ranks, one = 1;
    MPI_Dist_graph_create(WORLD, 1, &trial->rank, &one, &next, &one, MPI_INFO_NULL, 0, comm);
    return trial->ranks;
}

static int by_merge(const struct trial *trial, MPI_Comm *comm) {
    MPI_Comm half, both;
    MPI_Comm_split(WORLD, trial->leads, 0, &half);
    MPI_Intercomm_create(half, 0, WORLD, trial->leads ? trial->ranks / 2 : 0, 0, &both);
    MPI_Intercomm_merge(both, !trial->leads, comm);
    MPI_Comm_free(&both);
    MPI_Comm_free(&half);
    return trial->ranks;
}

static const struct way {
    const char *option;
    int (*make)(const struct trial *trial, MPI_Comm *comm);
} ways[] =
    {
        {"dup", by_dup},     {"idup", by_idup},   {"split", by_split},
        {"host", by_host},   {"group", by_group}, {"grid", by_grid},
        {"graph", by_graph}, {"merge", by_merge}, {0},
},
  *way;

static int is_used;

static void prepare(struct trial *trial) {
    for (way = ways; way->option && !trial_has(trial, way->option);)
        way++;
    if (!way->option)
        fail("no such way to make a communicator");
    is_used = trial_has(trial, "used");
}

static void make_and_free(const struct trial *trial, long step) {
    (void)step;
    MPI_Comm comm;
    int expected = way->make(trial, &comm), one = 1, ranks = 0;
    if (is_used)
        MPI_Allreduce(&one, &ranks, 1, MPI_INT, MPI_SUM, comm);
    else
        MPI_Comm_size(comm, &ranks);
    MPI_Comm_free(&comm);
    if (ranks != expected)
        fail("a communicator has the wrong size");
}

const struct kernel creation_kernels[] = {{"make_comm", prepare, make_and_free, NULL}, {0}};
