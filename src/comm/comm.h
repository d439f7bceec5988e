/* comm.h - communicators: a context, and what users attach to it. Parameters are in MPI's order.
 * NULL stands for MPI_COMM_NULL in a result and for MPI_INFO_NULL in hints. Groups, error handlers
 * and info objects that a call gives out are references that the user frees.
 *
 * pool_find finds a communicator only while the user may name it. After MPI_Comm_free it stays its
 * context's owner, with its error handler, until the last pending request has gone. */
#pragma once

#include "comm/attribute.h"
#include "comm/errhandler.h"
#include "comm/info.h"
#include "msg/group_sets.h"
#include "msg/request.h"

enum { COMM_WORLD, COMM_SELF, COMM_PREDEFINED_COUNT }; /* their numbers */

struct comm {
    struct object object;
    struct context *context;
    struct errhandler *errhandler; /* never NULL */
    struct attributes *attributes;
    struct topology *topology; /* or NULL */
    char *name;                /* or NULL */
    struct meeting *meetings;  /* of the subgroups that were made communicators */
    struct bond *bond;         /* or NULL */
    unsigned assertions;       /* the hints that are true, a bit each */
};

extern struct pool comm_pool;

/* These two and their error handlers exist from comm_start on. They have a context, and pool_find
 * finds them, only between world_start and world_stop. */
extern struct comm *comm_world, *comm_self;

/* NULL unless this job was spawned, and once it has been freed. */
extern struct comm *comm_parent;

/* Makes this layer's predefined communicators, error handlers, keyvals and info object.
 * Called once, before anything else in the layer. */
void comm_start(void);

/* Questions. */
enum error comm_size(struct comm *comm, int *size);
enum error comm_rank(struct comm *comm, int *rank);
enum error comm_group(struct comm *comm, struct group **group);
enum error comm_test_inter(struct comm *comm, bool *inter);
enum error comm_remote_size(struct comm *comm, int *size);
enum error comm_remote_group(struct comm *comm, struct group **group);
enum error comm_compare(struct comm *first, struct comm *second, enum comparison *result);

/* A name is kept whole: the caller cuts it to its ABI's limit. MPI_COMM_NULL has one too. */
enum error comm_set_name(struct comm *comm, const char *name);
const char *comm_get_name(const struct comm *comm);

/* Replaces any object's name. Leading spaces count, and trailing ones do not. */
void name_assign(char **slot, const char *name);

enum error comm_set_info(struct comm *comm, struct info *hints);
enum error comm_get_info(struct comm *comm, struct info **hints);

enum error comm_set_errhandler(struct comm *comm, struct errhandler *handler);
enum error comm_get_errhandler(struct comm *comm, struct errhandler **handler);

static inline struct attribute_owner comm_as_owner(struct comm *comm) {
    return (struct attribute_owner){OWNER_COMM, &comm->object, &comm->attributes};
}

/* The C forms. In comm_get_attr, value points to a void *. */
enum error comm_set_attr(struct comm *comm, struct keyval *keyval, void *value);
enum error comm_get_attr(struct comm *comm, struct keyval *keyval, void *value, bool *found);
enum error comm_delete_attr(struct comm *comm, struct keyval *keyval);

/* Refuses the predefined communicators. After any failure the communicator is still valid. */
enum error comm_free(struct comm *comm);

/* The part of comm_free that can fail. */
enum error comm_prepare_to_free(struct comm *comm);

/* For the constructors: a communicator with a new context and this error handler. */
struct comm *comm_make(uint64_t id, struct group *group, struct group *remote,
                       struct errhandler *handler);

/* For the constructors: an intercommunicator, unless remote is empty or the groups overlap. It uses
 * up the reference to remote. */
enum error comm_make_between(uint64_t id, struct group *group, struct group *remote,
                             struct errhandler *handler, struct comm **result);

/* For the constructors: a child of parent, with the next id that parent derives. It uses up the
 * references to the groups. The result is NULL when this process is not in group, or when remote is
 * empty; every member of parent calls it all the same. */
struct comm *comm_derive(struct comm *parent, struct group *group, struct group *remote);

/* In place of comm_derive, after an error that the other members may not share and never hear of:
 * keeps the ids of later children in step with theirs. Returns the error. */
enum error comm_abstain(struct comm *parent, enum error error);

/* For the constructors: each fails with ERROR_COMM on the other kind of communicator. */
enum error comm_require_intra(const struct comm *comm);
enum error comm_require_inter(const struct comm *comm);

/* For world.c: gives a predefined communicator its context, and takes everything from it again. */
void comm_open_predefined(struct comm *comm, struct context *context, const char *name);
void comm_close_predefined(struct comm *comm);
