#include "comm/create.h"

#include <string.h>

#include "boot/boot.h"
#include "comm/meeting.h"
#include "comm/shape.h"

enum error comm_dup_with_info(struct comm *comm, struct info *hints, struct comm **copy) {
    struct context *context = comm->context;
    struct comm *made =
        comm_make(context_derive_id(context), context->group,
                  context_is_inter(context) ? context->peers : NULL, comm->errhandler);
    made->topology = shape_hold(comm->topology);
    comm_set_info(made, hints);
    enum error error = attribute_copy_all(comm_as_owner(comm), comm_as_owner(made));
    if (error)
        comm_free(made);
    *copy = error ? NULL : made;
    return error;
}

/* Hints stay behind, as MPI has said since version 4.0. */
enum error comm_dup(struct comm *comm, struct comm **copy) {
    return comm_dup_with_info(comm, NULL, copy);
}

/* Duplicating waits for nobody, so the request is done from the start. */
enum error comm_idup_with_info(struct comm *comm, struct info *hints, struct comm **copy,
                               struct request **request) {
    enum error error = comm_dup_with_info(comm, hints, copy);
    if (!error)
        *request = request_done;
    return error;
}

enum error comm_idup(struct comm *comm, struct comm **copy, struct request **request) {
    return comm_idup_with_info(comm, NULL, copy, request);
}

static enum error check_subgroup(const struct comm *comm, struct group *group) {
    int stranger = group_first_outside(group, comm->context->group);
    if (stranger != UNDEFINED)
        return error_set(ERROR_GROUP,
                         "build the group from the communicator's own, from MPI_Comm_group",
                         "rank %d of the group (process %d) is not in the communicator's group",
                         stranger, group_process(group, stranger));
    return ERROR_NONE;
}

/* Its id depends on the members alone, so it is the same for them whatever the others did. Ranks in
 * the parent name them alike everywhere, also when they are of several jobs. */
static struct comm *make_of_members(struct comm *parent, struct group *group, int tag) {
    if (group->rank == UNDEFINED)
        return NULL;
    uint64_t key = meeting_key(parent->context->id, (uint64_t)tag);
    for (int rank = 0; rank < group->size; rank++)
        key = meeting_key(
            key, (uint64_t)group_rank_of(parent->context->group, group_process(group, rank)));
    return comm_make(meeting_next_id(&parent->meetings, key), group, NULL, parent->errhandler);
}

enum error comm_create(struct comm *comm, struct group *group, struct comm **result) {
    *result = NULL;
    enum error error = check_subgroup(comm, group);
    if (error)
        return error;
    if (context_is_inter(comm->context)) /* each side must learn the other's choice */
        return comm_split(comm, group->rank == UNDEFINED ? UNDEFINED : 0, group->rank, result);
    *result =
        make_of_members(comm, group_in_session(group, comm->context->group->session), TAG_ANY);
    return ERROR_NONE;
}

enum error comm_create_group(struct comm *comm, struct group *group, int tag,
                             struct comm **result) {
    enum error error = comm_require_intra(comm);
    if (!error)
        error = check_subgroup(comm, group);
    *result = error ? NULL : make_of_members(comm, group, tag);
    return error;
}

enum error comm_check_from_group(struct group *group, const char *tag, int tag_limit,
                                 struct errhandler **handler) {
    if (strlen(tag) > (size_t)tag_limit)
        return error_set(ERROR_ARG, "keep the tag within MPI_MAX_STRINGTAG_LEN",
                         "the string tag has %zu characters, but the limit is %d", strlen(tag),
                         tag_limit);
    if (group->size > 0 && group->rank == UNDEFINED)
        return error_set(ERROR_GROUP,
                         "call it on the group's members only, or pass MPI_GROUP_EMPTY",
                         "this process is not in the group");
    if (!*handler)
        *handler = pool_find(&errhandler_pool, ERRHANDLER_FATAL);
    return errhandler_check_kind(*handler, OWNER_COMM);
}

enum error comm_create_from_group(struct group *group, const char *tag, struct info *hints,
                                  struct errhandler *handler, struct comm **result, int tag_limit) {
    *result = NULL;
    enum error error = comm_check_from_group(group, tag, tag_limit, &handler);
    if (error || group->size == 0)
        return error;
    if (group->size == boot_job.segment->plan.size)
        boot_need_all();
    uint64_t key = meeting_key(meeting_key_of_text(tag), group_digest(group));
    *result = comm_make(meeting_next_id(&meetings_of_job, key), group, NULL, handler);
    return comm_set_info(*result, hints);
}
