#include "comm/intercomm.h"

#include "base/memory.h"
#include "comm/create.h"
#include "comm/ints.h"
#include "comm/meeting.h"
#include "comm/roster.h"
#include "msg/msg.h"
#include "net/contact.h"

/* Users' tags are folded onto these, so that no receive of theirs can take a leader's message. */
enum { FIRST_LEADER_TAG = -16, LEADER_TAGS = (1 << 30) + FIRST_LEADER_TAG };

/* What a leader learns about the other side, and passes on. A list of processes follows it when
 * the group is not a range. Their numbers mean nothing in another job, so if more than one job
 * takes part, rosters are swapped instead. */
struct introduction {
    uint64_t id;
    uint64_t job; /* the name of the one that all its members belong to, or 0 */
    int error;    /* what went wrong at the leader */
    int size, first, stride, listed, unused;
};

struct other_side {
    struct introduction introduction;
    int *processes;         /* on the heap, or NULL */
    struct envelope leader; /* at the local leader */
};

static bool is_of_this_job(const struct group *group) {
    for (int rank = 0; contact_any() && rank < group->size; rank++)
        if (contact_of(group_process(group, rank)))
            return false;
    return true;
}

static struct introduction introduce(const struct group *group, uint64_t id) {
    return (struct introduction){.id = id,
                                 .job = is_of_this_job(group) ? process_name(0) : 0,
                                 .size = group->size,
                                 .first = group->first,
                                 .stride = group->stride,
                                 .listed = group->processes != NULL};
}

static size_t list_bytes(const struct introduction *introduction) {
    return introduction->listed ? (size_t)introduction->size * sizeof(int) : 0;
}

static enum error check_leader(const char *name, int leader, const struct group *group) {
    if (leader < 0 || leader >= group->size)
        return error_set(ERROR_RANK,
                         "pass the local leader's rank in the local group, and the remote leader's "
                         "in the peer communicator or remote group",
                         "the %s leader is %d, but must be from 0 to %d", name, leader,
                         group->size - 1);
    return ERROR_NONE;
}

static enum error check_remote_leader(int leader, const struct group *among, struct group *local) {
    enum error error = check_leader("remote", leader, among);
    if (!error && group_rank_of(local, group_process(among, leader)) != UNDEFINED)
        return error_set(ERROR_RANK, "name a process of the other group as the remote leader",
                         "the remote leader, rank %d, is in the local group", leader);
    return error;
}

static enum error check_peer(struct group *local, const struct comm *peer, int leader, int tag) {
    if (!peer)
        return error_set(ERROR_COMM, "pass a communicator that holds both leaders",
                         "the peer communicator is not valid at the local leader");
    if (tag < 0)
        return error_set(ERROR_TAG, "pass the same tag, from 0 up, at both leaders",
                         "the tag is negative or a wildcard");
    return check_remote_leader(leader, peer->context->peers, local);
}

static enum error swap(const void *out, size_t out_size, void *in, size_t in_size,
                       struct envelope leader) {
    struct status status;
    return msg_sendrecv(buffer_of_bytes(out, (int64_t)out_size), leader,
                        buffer_of_bytes(in, (int64_t)in_size), leader, false, &status);
}

static enum error swap_rosters(void *leader, const struct roster *own, struct roster **theirs) {
    struct roster head;
    enum error error = swap(own, sizeof *own, &head, sizeof head, *(struct envelope *)leader);
    if (error)
        return error;
    if (!(*theirs = roster_begin(&head)))
        return error_set(ERROR_OTHER, "pass a tag that no other such call is using",
                         "the remote leader sent something else than its group");
    return swap(own, roster_bytes(own), *theirs, roster_bytes(&head), *(struct envelope *)leader);
}

/* Each leader proposes an id, and the lower one is taken. */
static enum error meet_leader(const struct group *local, struct other_side *other) {
    struct envelope leader = other->leader;
    struct introduction own = introduce(local, context_fresh_id());
    struct introduction *theirs = &other->introduction;
    enum error error = swap(&own, sizeof own, theirs, sizeof *theirs, leader);
    if (own.id < theirs->id)
        theirs->id = own.id;
    if (theirs->job != own.job)
        theirs->job = 0;
    if (error || !theirs->job || !(own.listed || theirs->listed))
        return error;
    if (theirs->listed)
        other->processes = memory_allocate(list_bytes(theirs));
    return swap(local->processes, list_bytes(&own), other->processes, list_bytes(theirs), leader);
}

/* Tells the leader's group what it has learnt, so that they all succeed or all fail. */
static enum error spread(struct other_side *other, int leader, struct context *local) {
    struct introduction *introduction = &other->introduction;
    enum error error = ints_bcast(introduction, sizeof *introduction / sizeof(int), leader, local);
    if (error)
        return error;
    if (introduction->error && local->rank != leader)
        return error_set((enum error)introduction->error,
                         "check the arguments that the leader passes",
                         "the local leader, rank %d, could not meet the remote leader", leader);
    if (introduction->error || !introduction->job || !introduction->listed)
        return (enum error)introduction->error;
    if (!other->processes)
        other->processes = memory_allocate(list_bytes(introduction));
    return ints_bcast(other->processes, introduction->size, leader, local);
}

static enum error connect_groups(const struct other_side *other, struct group *local,
                                 struct errhandler *handler, struct comm **result) {
    const struct introduction *theirs = &other->introduction;
    struct group *remote = theirs->listed
                               ? group_of_list(other->processes, theirs->size)
                               : group_of_range(theirs->first, theirs->stride, theirs->size);
    return comm_make_between(theirs->id, local, remote, handler, result);
}

static enum error conclude(struct other_side *other, int leader, struct context *local,
                           struct errhandler *handler, struct comm **result) {
    enum error error = spread(other, leader, local);
    if (!error && !other->introduction.job && other->introduction.size > 0)
        error = roster_meet(local, leader, swap_rosters, &other->leader, handler, result);
    else if (!error)
        error = connect_groups(other, local->group, handler, result);
    free(other->processes);
    return error;
}

enum error intercomm_create(struct comm *local, int local_leader, struct comm *peer,
                            int remote_leader, int tag, struct comm **result) {
    *result = NULL;
    struct group *group = local->context->group;
    enum error error = comm_require_intra(local);
    if (!error)
        error = check_leader("local", local_leader, group);
    if (error)
        return error;
    struct other_side other = {0};
    if (group->rank == local_leader) {
        error = check_peer(group, peer, remote_leader, tag);
        if (!error) {
            other.leader = (struct envelope){peer->context, remote_leader,
                                             FIRST_LEADER_TAG - tag % LEADER_TAGS};
            error = meet_leader(group, &other);
        }
        other.introduction.error = error;
    }
    return conclude(&other, local_leader, local->context, local->errhandler, result);
}

/* Only leaders know both groups. They meet under a key in which the order of the sides plays no
 * part, and so need no message, unless there are rosters to swap. */
static enum error meet_by_key(uint64_t key, struct group *local, struct group *remote,
                              int remote_leader, struct other_side *other) {
    if (!remote)
        return error_set(ERROR_GROUP, "pass the other side's group at the local leader",
                         "the remote group is not valid");
    if (remote->size == 0)
        return ERROR_NONE;
    enum error error = check_remote_leader(remote_leader, remote, local);
    if (error)
        return error;
    key = meeting_key(key, meeting_key(group_digest(local), (uint64_t)local->rank) +
                               meeting_key(group_digest(remote), (uint64_t)remote_leader));
    other->introduction = introduce(remote, meeting_next_id(&meetings_of_job, key));
    if (!other->introduction.job || !is_of_this_job(local)) {
        other->introduction.job = 0;
        other->leader = (struct envelope){context_create(other->introduction.id, local, remote),
                                          remote_leader, 0};
    } else if (remote->processes) {
        other->processes = memory_duplicate(remote->processes, list_bytes(&other->introduction));
    }
    return ERROR_NONE;
}

enum error intercomm_create_from_groups(struct group *local, int local_leader, struct group *remote,
                                        int remote_leader, const char *tag, struct info *hints,
                                        struct errhandler *handler, struct comm **result,
                                        int tag_limit) {
    *result = NULL;
    enum error error = comm_check_from_group(local, tag, tag_limit, &handler);
    if (error || local->size == 0)
        return error;
    error = check_leader("local", local_leader, local);
    if (error)
        return error;
    uint64_t key = meeting_key(meeting_key_of_text(tag), 0); /* not comm_create_from_group's */
    struct other_side other = {0};
    if (local->rank == local_leader)
        other.introduction.error = meet_by_key(key, local, remote, remote_leader, &other);
    uint64_t id = meeting_next_id(&meetings_of_job, meeting_key(key, group_digest(local)));
    struct context *among_local = context_create(id, local, NULL);
    error = conclude(&other, local_leader, among_local, handler, result);
    context_release(among_local);
    if (other.leader.context)
        context_release(other.leader.context);
    return *result ? comm_set_info(*result, hints) : error;
}

enum error intercomm_merge(struct comm *comm, bool high, struct comm **result) {
    *result = NULL;
    enum error error = comm_require_inter(comm);
    if (error)
        return error;
    struct group *local = comm->context->group;
    struct group *remote = comm->context->peers;
    int own = high;
    int *theirs = memory_resize(NULL, (size_t)remote->size, sizeof *theirs);
    error = ints_allgather(&own, 1, theirs, comm->context);
    if (!error) {
        bool local_first = own != theirs[0] ? !high
                                            : process_name(group_process(local, 0)) <
                                                  process_name(group_process(remote, 0));
        struct group *both = NULL;
        group_union(local_first ? local : remote, local_first ? remote : local, &both);
        *result = comm_derive(comm, both, NULL);
    }
    free(theirs);
    return error;
}
