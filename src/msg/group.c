#include "msg/group.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "msg/context.h"

struct pool group_pool = {.object_size = sizeof(struct group)};

static struct group *empty_group;
static int own_process;

void group_start(void) {
    empty_group = pool_take_zeroed(&group_pool);
    empty_group->rank = UNDEFINED;
    empty_group->stride = 1;
}

void group_set_self(int process) {
    own_process = process;
}

/* The index is an open-addressed table, at most half full, of ranks plus one. */
static size_t index_size(const struct group *group) {
    return (size_t)floor_power_of_two(group->size) * 4;
}

static int *index_slot(const struct group *group, int process) {
    size_t mask = index_size(group) - 1;
    size_t at = scramble((uint64_t)process) & mask;
    while (group->index[at] && group->processes[group->index[at] - 1] != process)
        at = (at + 1) & mask;
    return &group->index[at];
}

static void build_index(struct group *group) {
    group->index = memory_zeroed(index_size(group), sizeof *group->index);
    for (int rank = 0; rank < group->size; rank++)
        *index_slot(group, group->processes[rank]) = rank + 1;
}

static int rank_in_range(const struct group *group, int process) {
    int distance = process - group->first;
    int rank = distance / group->stride;
    return distance % group->stride == 0 && rank >= 0 && rank < group->size ? rank : UNDEFINED;
}

int group_rank_of(struct group *group, int process) {
    if (!group->processes)
        return rank_in_range(group, process);
    if (unlikely(!group->index))
        build_index(group);
    int entry = *index_slot(group, process);
    return entry ? entry - 1 : UNDEFINED;
}

struct group *group_of_range(int first, int stride, int size) {
    if (size == 0)
        return group_hold(empty_group);
    struct group *group = pool_take(&group_pool);
    *group = (struct group){
        .object = group->object, .size = size, .first = first, .stride = size > 1 ? stride : 1};
    group->rank = rank_in_range(group, own_process);
    return group;
}

static bool is_regular(const int *processes, int size) {
    for (int rank = 2; rank < size; rank++)
        if (processes[rank] - processes[rank - 1] != processes[1] - processes[0])
            return false;
    return true;
}

struct group *group_of_list(const int *processes, int size) {
    if (is_regular(processes, size) && (size < 2 || processes[0] != processes[1]))
        return group_of_range(size > 0 ? processes[0] : 0,
                              size > 1 ? processes[1] - processes[0] : 1, size);
    struct group *group = pool_take(&group_pool);
    *group = (struct group){
        .object = group->object,
        .size = size,
        .rank = UNDEFINED,
        .processes = memory_duplicate(processes, (size_t)size * sizeof *processes),
    };
    for (int rank = 0; rank < size; rank++)
        if (processes[rank] == own_process)
            group->rank = rank;
    return group;
}

struct group *group_in_session(struct group *group, struct context *session) {
    if (session && group->size > 0 && !group->session) {
        group->session = session;
        context_hold(session);
    }
    return group;
}

void group_release(struct group *group) {
    /* Users may free the empty group without ever having been given a reference to it. */
    if (group == empty_group) {
        group->object.references = 1;
        return;
    }
    if (!object_drop(&group->object))
        return;
    if (group->session)
        context_release(group->session);
    free(group->processes);
    free(group->index);
    pool_give(&group_pool, &group->object);
}
