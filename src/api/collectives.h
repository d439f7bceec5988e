/* collectives.h - the arguments of collective calls, with arguments.h's conventions. */
#pragma once

#include "api/arguments.h"
#include "comm/topology.h"
#include "type/device.h"

/* The arguments that only the nonblocking and persistent forms have. */
struct form {
    bool persistent;
    MPI_Info info;
    MPI_Request *request;
};

#define BLOCKING_FORM NULL
#define NONBLOCKING_FORM(request_) (&(struct form){.request = (request_)})
#define PERSISTENT_FORM(info_, request_)                                                           \
    (&(struct form){.persistent = true, .info = (info_), .request = (request_)})

struct taken_form {
    struct coll_form core;
    struct request *request;
};

static inline enum error take_form(const char *name, const struct form *form,
                                   struct taken_form *result) {
    (void)name;
    if (!form)
        return ERROR_NONE;
    struct info *hints;
    if (form->persistent && take_hints("info", form->info, &hints))
        return ERROR_INFO;
    result->core = (struct coll_form){&result->request, form->persistent};
    return check_pointer("request", form->request);
}

static inline void give_form(const struct form *form, struct taken_form result) {
    if (form)
        give_request(form->request, result.request);
}

enum error take_intracomm(const char *name, MPI_Comm handle, struct comm **comm);
enum error take_topology_comm(const char *name, MPI_Comm handle, struct comm **comm);
enum error take_root(const char *name, int root, const struct comm *comm, int *result);

static inline int own_rank(const struct comm *comm) {
    return comm->context->rank;
}

static inline int peer_count(const struct comm *comm) {
    return comm->context->peers->size;
}

/* These three need a communicator with a topology. */
const struct coll_neighbors *neighbors_of(struct comm *comm);

static inline int source_count(struct comm *comm) {
    return neighbors_of(comm)->source_count;
}

static inline int destination_count(struct comm *comm) {
    return neighbors_of(comm)->destination_count;
}

/* What this rank does with a buffer and the arguments that describe it. Only what is used is
 * checked, and what is in place is not used. */
enum role { ROLE_IGNORED, ROLE_USED, ROLE_USED_OR_IN_PLACE };

static inline enum role role_broadcast(int root) {
    return root == RANK_NULL ? ROLE_IGNORED : ROLE_USED;
}

/* The root's side of a gather, scatter or reduction, and the side that every member has. */
static inline enum role role_root(int root, const struct comm *comm) {
    int own = context_is_inter(comm->context) ? RANK_ROOT : own_rank(comm);
    return root == own ? ROLE_USED : ROLE_IGNORED;
}

static inline enum role role_leaf(int root, const struct comm *comm) {
    if (context_is_inter(comm->context))
        return root >= 0 ? ROLE_USED : ROLE_IGNORED;
    return root == own_rank(comm) ? ROLE_USED_OR_IN_PLACE : ROLE_USED;
}

/* The sending side of an operation with no root. */
static inline enum role role_sender(const struct comm *comm) {
    return context_is_inter(comm->context) ? ROLE_USED : ROLE_USED_OR_IN_PLACE;
}

static inline enum role role_exscan_result(const struct comm *comm) {
    return own_rank(comm) ? ROLE_USED : ROLE_IGNORED;
}

static inline enum role role_neighbors(int count) {
    return count ? ROLE_USED : ROLE_IGNORED;
}

/* The results of these are zeroed on entry. The three take the plain, v and w forms of one side;
 * the last two have block_count blocks. */
enum error take_block(const char *name, const void *address, const char *count_name, int64_t count,
                      const char *type_name, MPI_Datatype handle, enum role role,
                      struct coll_data *data);
enum error take_blocks(const char *name, const void *address, struct numbers counts,
                       struct numbers offsets, const char *type_name, MPI_Datatype handle,
                       enum role role, int block_count, struct scratch *scratch,
                       struct coll_data *data);
enum error take_typed_blocks(const char *name, const void *address, struct numbers counts,
                             struct numbers offsets, const char *types_name,
                             const MPI_Datatype *handles, enum role role, int block_count,
                             struct scratch *scratch, struct coll_data *data);

enum error take_operands(const char *in_name, const void *in, const char *out_name, void *out,
                         const char *count_name, int64_t count, MPI_Datatype type, MPI_Op op,
                         enum role in_role, enum role out_role, struct coll_operands *operands);
enum error take_scattered_operands(const char *in_name, const void *in, const char *out_name,
                                   void *out, struct numbers counts, MPI_Datatype type, MPI_Op op,
                                   const struct comm *comm, struct scratch *scratch,
                                   struct coll_operands *operands);

/* These give data that is in device memory the twin of its datatype. The v and w forms are located
 * as they are taken. */
static inline void locate_block(struct coll_data *data) {
    if (gpu_is_possible() && data->count)
        data->type = device_locate_slowly(data->address, data->type);
}

static inline void locate_operands(struct coll_operands *operands) {
    if (!gpu_is_possible() || !operands->type)
        return;
    struct datatype *for_in = device_locate_slowly(operands->in, operands->type);
    struct datatype *for_out = device_locate_slowly(operands->out, operands->type);
    operands->type = for_in->original ? for_in : for_out;
}

/* Fails when a block that is sent and one that is received are the very same memory. */
enum error check_apart(const struct coll_data *in, int in_block, const struct coll_data *out,
                       int out_block, const struct comm *comm);
