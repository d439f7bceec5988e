#include "msg/group_sets.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "net/contact.h"

static bool contains(struct group *group, int process) {
    return group_rank_of(group, process) != UNDEFINED;
}

static int first_rank(struct group *part, struct group *whole, bool inside) {
    for (int rank = 0; rank < part->size; rank++)
        if (contains(whole, group_process(part, rank)) == inside)
            return rank;
    return UNDEFINED;
}

int group_first_inside(struct group *part, struct group *whole) {
    return first_rank(part, whole, true);
}

int group_first_outside(struct group *part, struct group *whole) {
    return part == whole ? UNDEFINED : first_rank(part, whole, false);
}

uint64_t group_digest(const struct group *group) {
    uint64_t digest = scramble((uint64_t)group->size);
    for (int rank = 0; rank < group->size; rank++)
        digest = scramble(digest + process_name(group_process(group, rank)));
    return digest;
}

static bool same_order(const struct group *first, const struct group *second) {
    if (!first->processes && !second->processes)
        return first->first == second->first && first->stride == second->stride;
    for (int rank = 0; rank < first->size; rank++)
        if (group_process(first, rank) != group_process(second, rank))
            return false;
    return true;
}

enum error group_compare(struct group *first, struct group *second, enum comparison *result) {
    if (first->size != second->size)
        *result = COMPARE_UNEQUAL;
    else if (first == second || same_order(first, second))
        *result = COMPARE_IDENT;
    else
        *result =
            group_first_outside(first, second) == UNDEFINED ? COMPARE_SIMILAR : COMPARE_UNEQUAL;
    return ERROR_NONE;
}

static enum error check_count(int count) {
    if (count < 0)
        return error_set(ERROR_ARG, "pass the number of entries in the list",
                         "the length of the list is %d", count);
    return ERROR_NONE;
}

static enum error check_rank(const struct group *group, int64_t rank, int entry) {
    if (rank < 0 || rank >= group->size)
        return error_set(ERROR_RANK, "use ranks from 0 to the group's size minus one",
                         "entry %d of the list names rank %lld, but the group's size is %d", entry,
                         (long long)rank, group->size);
    return ERROR_NONE;
}

enum error group_translate_ranks(struct group *from, int count, const int *ranks, struct group *to,
                                 int *translated) {
    enum error error = check_count(count);
    for (int i = 0; i < count && !error; i++)
        if (ranks[i] != RANK_NULL)
            error = check_rank(from, ranks[i], i);
    for (int i = 0; i < count && !error; i++)
        translated[i] =
            ranks[i] == RANK_NULL ? RANK_NULL : group_rank_of(to, group_process(from, ranks[i]));
    return error;
}

/* A group under construction. */
struct members {
    int *processes;
    int count;
};

static struct members members_begin(size_t capacity) {
    return (struct members){.processes = memory_resize(NULL, capacity + 1, sizeof(int))};
}

/* Adds the members of source that are, or are not, in filter. */
static void members_add(struct members *members, struct group *source, struct group *filter,
                        bool inside) {
    for (int rank = 0; rank < source->size; rank++) {
        int process = group_process(source, rank);
        if (contains(filter, process) == inside)
            members->processes[members->count++] = process;
    }
}

static struct group *members_finish(struct members *members, struct context *session) {
    struct group *group =
        group_in_session(group_of_list(members->processes, members->count), session);
    free(members->processes);
    return group;
}

static struct group *filtered(struct group *source, struct group *filter, bool inside) {
    struct members members = members_begin((size_t)source->size);
    members_add(&members, source, filter, inside);
    return members_finish(&members, source->session);
}

enum error group_union(struct group *first, struct group *second, struct group **result) {
    struct members members = members_begin((size_t)first->size + (size_t)second->size);
    for (int rank = 0; rank < first->size; rank++)
        members.processes[members.count++] = group_process(first, rank);
    members_add(&members, second, first, false);
    *result = members_finish(&members, first->session ? first->session : second->session);
    return ERROR_NONE;
}

enum error group_intersection(struct group *first, struct group *second, struct group **result) {
    *result = filtered(first, second, true);
    return ERROR_NONE;
}

enum error group_difference(struct group *first, struct group *second, struct group **result) {
    *result = filtered(first, second, false);
    return ERROR_NONE;
}

/* Distinct ranks of a group, in the order in which they were named. */
struct selection {
    struct group *group;
    struct members members;
    bool *taken; /* by rank */
};

static struct selection selection_begin(struct group *group) {
    return (struct selection){.group = group,
                              .members = members_begin((size_t)group->size),
                              .taken = memory_zeroed((size_t)group->size + 1, sizeof(bool))};
}

/* MPI's implementations agree on a class for a repeat, which differs between lists and ranges. */
static enum error selection_add(struct selection *selection, int rank, int entry,
                                enum error repeat_class) {
    if (selection->taken[rank])
        return error_set(repeat_class, "name each rank at most once",
                         "entry %d of the list names rank %d a second time", entry, rank);
    selection->taken[rank] = true;
    selection->members.processes[selection->members.count++] =
        group_process(selection->group, rank);
    return ERROR_NONE;
}

static enum error selection_finish(struct selection *selection, enum error error,
                                   struct group **result) {
    if (!error)
        *result = members_finish(&selection->members, selection->group->session);
    else
        free(selection->members.processes);
    free(selection->taken);
    return error;
}

enum error group_incl(struct group *group, int count, const int *ranks, struct group **result) {
    struct selection selection = selection_begin(group);
    enum error error = check_count(count);
    for (int i = 0; i < count && !error; i++) {
        error = check_rank(group, ranks[i], i);
        if (!error)
            error = selection_add(&selection, ranks[i], i, ERROR_RANK);
    }
    return selection_finish(&selection, error, result);
}

/* The last rank of a range need not be in the group, as long as all that it reaches are. */
static enum error measure_range(const struct group *group, const int range[3], int entry,
                                int *length) {
    int64_t first = range[0];
    int64_t last = range[1];
    int64_t stride = range[2];
    if (stride == 0 || (stride > 0 ? last < first : last > first))
        return error_set(ERROR_ARG, "give a stride that leads from the first rank to the last",
                         "range %d goes from %d to %d in steps of %d", entry, range[0], range[1],
                         range[2]);
    int64_t steps = (last - first) / stride;
    int64_t reached = first + steps * stride;
    if (min64(first, reached) < 0 || max64(first, reached) >= group->size)
        return error_set(ERROR_ARG, "use ranks from 0 to the group's size minus one",
                         "range %d goes from rank %d to %d, but the group's size is %d", entry,
                         range[0], (int)reached, group->size);
    *length = (int)steps + 1;
    return ERROR_NONE;
}

/* One range of a range is a range: it costs the same in a job of any size. */
static enum error include_one_range(struct group *group, const int range[3],
                                    struct group **result) {
    int length = 0;
    enum error error = measure_range(group, range, 0, &length);
    if (!error)
        *result =
            group_in_session(group_of_range(group_process(group, range[0]),
                                            length > 1 ? group->stride * range[2] : 1, length),
                             group->session);
    return error;
}

enum error group_range_incl(struct group *group, int count, int ranges[][3],
                            struct group **result) {
    if (count == 1 && !group->processes)
        return include_one_range(group, ranges[0], result);
    struct selection selection = selection_begin(group);
    enum error error = check_count(count);
    for (int i = 0; i < count && !error; i++) {
        int length = 0;
        error = measure_range(group, ranges[i], i, &length);
        for (int step = 0; step < length && !error; step++)
            error = selection_add(&selection, ranges[i][0] + step * ranges[i][2], i, ERROR_ARG);
    }
    return selection_finish(&selection, error, result);
}

/* Replaces *part with the rest of group. */
static void complement(struct group *group, struct group **part) {
    struct group *rest = filtered(group, *part, false);
    group_release(*part);
    *part = rest;
}

enum error group_excl(struct group *group, int count, const int *ranks, struct group **result) {
    enum error error = group_incl(group, count, ranks, result);
    if (!error)
        complement(group, result);
    return error;
}

enum error group_range_excl(struct group *group, int count, int ranges[][3],
                            struct group **result) {
    enum error error = group_range_incl(group, count, ranges, result);
    if (!error)
        complement(group, result);
    return error;
}
