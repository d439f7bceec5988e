#include "comm/comm.h"

#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "comm/bond.h"
#include "comm/environment.h"
#include "comm/meeting.h"
#include "comm/shape.h"

struct pool comm_pool = {.object_size = sizeof(struct comm)};
struct comm *comm_world, *comm_self, *comm_parent;

/* The hints that a communicator keeps, by their bit in its assertions. Users read keys back into
 * arrays of MPI_MAX_INFO_KEY bytes, which in Open MPI's ABI is 36. */
static const char *const assertion_keys[] = {
    "mpi_assert_no_any_tag",
    "mpi_assert_no_any_source",
    "mpi_assert_exact_length",
    "mpi_assert_allow_overtaking",
};

/* With no references an object cannot be found, yet it is not in the pool's free list. */
static void hide(struct comm *comm) {
    comm->object.references = 0;
}

static struct comm *make_predefined(void) {
    struct comm *comm = pool_take_zeroed(&comm_pool);
    comm->errhandler = pool_find(&errhandler_pool, ERRHANDLER_FATAL);
    hide(comm);
    return comm;
}

void comm_start(void) {
    errhandler_start();
    keyval_start();
    info_start();
    comm_world = make_predefined();
    comm_self = make_predefined();
}

static void destroy(void *owner) {
    struct comm *comm = owner;
    errhandler_release(comm->errhandler);
    shape_release(comm->topology);
    free(comm->name);
    meeting_forget_all(&comm->meetings);
    pool_give(&comm_pool, &comm->object);
}

struct comm *comm_make(uint64_t id, struct group *group, struct group *remote,
                       struct errhandler *handler) {
    struct comm *comm = pool_take(&comm_pool);
    *comm = (struct comm){.object = comm->object,
                          .context = context_create(id, group, remote),
                          .errhandler = errhandler_hold(handler)};
    comm->context->owner = comm;
    comm->context->destroy_owner = destroy;
    bond_make(comm->context, &comm->bond);
    return comm;
}

enum error comm_make_between(uint64_t id, struct group *group, struct group *remote,
                             struct errhandler *handler, struct comm **result) {
    enum error error = ERROR_NONE;
    int shared = group_first_inside(group, remote);
    if (shared != UNDEFINED)
        error = error_set(ERROR_COMM, "connect two groups that have no process in common",
                          "rank %d of the local group is in the remote group too", shared);
    else if (remote->size > 0)
        *result = comm_make(id, group, remote, handler);
    group_release(remote);
    return error;
}

struct comm *comm_derive(struct comm *parent, struct group *group, struct group *remote) {
    uint64_t id = context_derive_id(parent->context);
    bool joins = group->rank != UNDEFINED && (!remote || remote->size > 0);
    group_in_session(group, parent->context->group->session);
    struct comm *child = joins ? comm_make(id, group, remote, parent->errhandler) : NULL;
    group_release(group);
    if (remote)
        group_release(remote);
    return child;
}

enum error comm_abstain(struct comm *parent, enum error error) {
    context_derive_id(parent->context);
    return error;
}

enum error comm_prepare_to_free(struct comm *comm) {
    if (comm->object.number < COMM_PREDEFINED_COUNT)
        return error_set(ERROR_COMM, "free only the communicators that the program has made",
                         "%s cannot be freed",
                         comm == comm_world ? "MPI_COMM_WORLD" : "MPI_COMM_SELF");
    return attribute_delete_all(comm_as_owner(comm));
}

enum error comm_free(struct comm *comm) {
    enum error error = comm_prepare_to_free(comm);
    if (error)
        return error;
    bond_leave(comm->bond);
    if (comm == comm_parent)
        comm_parent = NULL;
    hide(comm);
    context_release(comm->context);
    return ERROR_NONE;
}

void comm_open_predefined(struct comm *comm, struct context *context, const char *name) {
    comm->object.references = 1;
    comm->context = context;
    context_hold(context);
    context->owner = comm;
    comm_set_name(comm, name);
}

void comm_close_predefined(struct comm *comm) {
    attribute_discard_all(comm_as_owner(comm));
    errhandler_assign(&comm->errhandler, OWNER_COMM, pool_find(&errhandler_pool, ERRHANDLER_FATAL));
    free(comm->name);
    meeting_forget_all(&comm->meetings);
    context_release(comm->context);
    *comm = (struct comm){.object = comm->object, .errhandler = comm->errhandler};
    hide(comm);
}

enum error comm_require_intra(const struct comm *comm) {
    if (context_is_inter(comm->context))
        return error_set(ERROR_COMM, "make an intracommunicator of it with MPI_Intercomm_merge",
                         "this call does not work on an intercommunicator");
    return ERROR_NONE;
}

enum error comm_require_inter(const struct comm *comm) {
    if (!context_is_inter(comm->context))
        return error_set(ERROR_COMM, "ask MPI_Comm_test_inter first",
                         "this call needs an intercommunicator, but got an intracommunicator");
    return ERROR_NONE;
}

enum error comm_size(struct comm *comm, int *size) {
    *size = comm->context->group->size;
    return ERROR_NONE;
}

enum error comm_rank(struct comm *comm, int *rank) {
    *rank = comm->context->rank;
    return ERROR_NONE;
}

enum error comm_group(struct comm *comm, struct group **group) {
    *group = group_hold(comm->context->group);
    return ERROR_NONE;
}

enum error comm_test_inter(struct comm *comm, bool *inter) {
    *inter = context_is_inter(comm->context);
    return ERROR_NONE;
}

enum error comm_remote_size(struct comm *comm, int *size) {
    enum error error = comm_require_inter(comm);
    if (!error)
        *size = comm->context->peers->size;
    return error;
}

enum error comm_remote_group(struct comm *comm, struct group **group) {
    enum error error = comm_require_inter(comm);
    if (!error)
        *group = group_hold(comm->context->peers);
    return error;
}

/* An intracommunicator's peers are its own group and an intercommunicator's never are, so the two
 * kinds always come out unequal. */
enum error comm_compare(struct comm *first, struct comm *second, enum comparison *result) {
    enum comparison local = COMPARE_IDENT;
    enum comparison peers = COMPARE_IDENT;
    group_compare(first->context->group, second->context->group, &local);
    group_compare(first->context->peers, second->context->peers, &peers);
    *result = local > peers ? local : peers;
    if (*result == COMPARE_IDENT && first != second)
        *result = COMPARE_CONGRUENT;
    return ERROR_NONE;
}

void name_assign(char **slot, const char *name) {
    free(*slot);
    *slot = memory_copy_text(name);
    for (size_t length = strlen(name); length > 0 && name[length - 1] == ' '; length--)
        (*slot)[length - 1] = '\0';
}

enum error comm_set_name(struct comm *comm, const char *name) {
    name_assign(&comm->name, name);
    return ERROR_NONE;
}

const char *comm_get_name(const struct comm *comm) {
    if (!comm)
        return "MPI_COMM_NULL";
    return comm->name ? comm->name : "";
}

/* A hint that is missing, or is neither true nor false, changes nothing. */
enum error comm_set_info(struct comm *comm, struct info *hints) {
    for (unsigned bit = 0; hints && bit < COUNT_OF(assertion_keys); bit++) {
        const char *value = info_find(hints, assertion_keys[bit]);
        if (value && strcasecmp(value, "true") == 0)
            comm->assertions |= 1U << bit;
        else if (value && strcasecmp(value, "false") == 0)
            comm->assertions &= ~(1U << bit);
    }
    return ERROR_NONE;
}

enum error comm_get_info(struct comm *comm, struct info **hints) {
    info_create(hints);
    for (unsigned bit = 0; bit < COUNT_OF(assertion_keys); bit++)
        info_put(*hints, assertion_keys[bit], comm->assertions >> bit & 1 ? "true" : "false");
    info_put(*hints, "mpi_memory_alloc_kinds", environment_memory_kinds());
    return ERROR_NONE;
}

enum error comm_set_errhandler(struct comm *comm, struct errhandler *handler) {
    return errhandler_assign(&comm->errhandler, OWNER_COMM, handler);
}

enum error comm_get_errhandler(struct comm *comm, struct errhandler **handler) {
    *handler = errhandler_hold(comm->errhandler);
    return ERROR_NONE;
}

enum error comm_set_attr(struct comm *comm, struct keyval *keyval, void *value) {
    return attribute_set(comm_as_owner(comm), keyval, ATTRIBUTE_POINTER, value);
}

enum error comm_get_attr(struct comm *comm, struct keyval *keyval, void *value, bool *found) {
    return attribute_get(comm_as_owner(comm), keyval, ATTRIBUTE_POINTER, (void **)value, found);
}

enum error comm_delete_attr(struct comm *comm, struct keyval *keyval) {
    return attribute_delete(comm_as_owner(comm), keyval);
}
