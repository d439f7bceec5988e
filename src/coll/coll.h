/* coll.h - collective operations over a context, of one group or between two.
 *
 * Arguments have been checked, and those that a rank's role ignores may hold anything. Between two
 * groups a root is RANK_ROOT, RANK_NULL or a rank of the other group, as in MPI. Arrays are read
 * before the call returns. */
#pragma once

#include "msg/request.h"
#include "type/buffer.h"
#include "type/reduce.h"

/* Which of the three forms a call takes. */
struct coll_form {
    struct request **request; /* receives the request; NULL for a blocking call */
    bool persistent;
};

#define COLL_BLOCKING ((struct coll_form){0})

/* The address that stands for MPI_IN_PLACE. */
#define COLL_IN_PLACE ((void *)1)

/* One side's data: count elements, or one block of elements for each rank (or neighbour).
 * - The plain forms set count and type. Where there are blocks, they follow each other.
 * - The v forms set counts, offsets (in extents of the type) and type.
 * - The w forms set counts, offsets (in bytes) and types. A type is ignored where its count is 0.
 */
struct coll_data {
    const void *address;
    int64_t count;
    struct datatype *type;
    const int64_t *counts, *offsets;
    struct datatype *const *types;
};

/* The arguments of a reduction. */
struct coll_operands {
    const void *in;
    void *out;
    int64_t count;
    const int64_t *counts; /* MPI_Reduce_scatter only; NULL in its _block form, which sets count */
    struct datatype *type;
    struct op *op;
};

/* The ranks that a neighbourhood collective exchanges with; any may be RANK_NULL. */
struct coll_neighbors {
    int source_count, destination_count;
    const int *sources, *destinations;
    bool paired; /* Cartesian: what goes out as block i comes in as block i ^ 1 */
};

/* Called once after msg_start, with the world's context. */
void coll_start(struct context *world);

enum error coll_barrier(struct context *context, struct coll_form form);
enum error coll_bcast(const struct coll_data *data, int root, struct context *context,
                      struct coll_form form);
enum error coll_gather(const struct coll_data *in, const struct coll_data *out, int root,
                       struct context *context, struct coll_form form);
enum error coll_scatter(const struct coll_data *in, const struct coll_data *out, int root,
                        struct context *context, struct coll_form form);

/* The v forms of those two: only the root can tell them apart by their data. */
enum error coll_gatherv(const struct coll_data *in, const struct coll_data *out, int root,
                        struct context *context, struct coll_form form);
enum error coll_scatterv(const struct coll_data *in, const struct coll_data *out, int root,
                         struct context *context, struct coll_form form);

/* These two serve their v and w forms as well. */
enum error coll_allgather(const struct coll_data *in, const struct coll_data *out,
                          struct context *context, struct coll_form form);
enum error coll_alltoall(const struct coll_data *in, const struct coll_data *out,
                         struct context *context, struct coll_form form);

enum error coll_reduce(const struct coll_operands *operands, int root, struct context *context,
                       struct coll_form form);
enum error coll_allreduce(const struct coll_operands *operands, struct context *context,
                          struct coll_form form);
enum error coll_reduce_scatter(const struct coll_operands *operands, struct context *context,
                               struct coll_form form);
enum error coll_scan(const struct coll_operands *operands, struct context *context,
                     struct coll_form form);
enum error coll_exscan(const struct coll_operands *operands, struct context *context,
                       struct coll_form form);

enum error coll_neighbor_allgather(const struct coll_data *in, const struct coll_data *out,
                                   const struct coll_neighbors *neighbors, struct context *context,
                                   struct coll_form form);
enum error coll_neighbor_alltoall(const struct coll_data *in, const struct coll_data *out,
                                  const struct coll_neighbors *neighbors, struct context *context,
                                  struct coll_form form);

/* The context of this process's own group: context itself, unless it is between two groups.
 * It belongs to context. */
struct context *coll_local_context(struct context *context);
