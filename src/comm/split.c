/* Splitting a communicator: one allgather of colors and keys, after which each rank works alone. */
#include "base/memory.h"
#include "comm/create.h"
#include "comm/ints.h"

/* A rank's color and key as they travel. Among the ranks of one color, the rank takes its place. */
struct choice {
    union {
        int color;
        int rank;
    };
    int key;
};

static int by_key_then_rank(const void *left, const void *right) {
    const struct choice *first = left;
    const struct choice *second = right;
    if (first->key != second->key)
        return first->key < second->key ? -1 : 1;
    return first->rank - second->rank;
}

/* The members of group that chose this color, in order. It overwrites the choices. */
static struct group *group_of_color(const struct group *group, struct choice *choices, int color) {
    int count = 0;
    bool sorted = true;
    for (int rank = 0; rank < group->size && color != UNDEFINED; rank++) {
        if (choices[rank].color != color)
            continue;
        sorted = sorted && (count == 0 || choices[count - 1].key <= choices[rank].key);
        choices[count++] = (struct choice){.rank = rank, .key = choices[rank].key};
    }
    if (!sorted)
        qsort(choices, (size_t)count, sizeof *choices, by_key_then_rank);
    int *processes = (int *)choices; /* each lands on a choice that has been read */
    for (int i = 0; i < count; i++)
        processes[i] = group_process(group, choices[i].rank);
    return group_of_list(processes, count);
}

/* Finds which of the context's peers chose the same color as this process. */
static enum error find_companions(struct context *context, struct choice own,
                                  struct group **companions) {
    struct choice *choices = memory_resize(NULL, (size_t)context->peers->size, sizeof *choices);
    enum error error = ints_allgather(&own, sizeof own / sizeof(int), choices, context);
    if (!error)
        *companions = group_of_color(context->peers, choices, own.color);
    free(choices);
    return error;
}

enum error comm_split(struct comm *comm, int color, int key, struct comm **result) {
    *result = NULL;
    if (color < 0 && color != UNDEFINED)
        return error_set(ERROR_ARG,
                         "use a color from 0 up, or MPI_UNDEFINED to join no communicator",
                         "the color is %d", color);
    struct choice own = {.color = color, .key = key};
    struct group *local = NULL;
    struct group *remote = NULL;
    enum error error = find_companions(coll_local_context(comm->context), own, &local);
    if (!error && context_is_inter(comm->context))
        error = find_companions(comm->context, own, &remote);
    if (!error)
        *result = comm_derive(comm, local, remote);
    else if (local)
        group_release(local);
    return error;
}
