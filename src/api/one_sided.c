#include "api/one_sided.h"

#include <inttypes.h>

int raise_on_window(const char *function, enum error error, struct window *window) {
    if (!window)
        return raise_on_comm(function, error, NULL);
    return raise_on_handle(function, error, window->errhandler, handle_of(HANDLE_WINDOW, window));
}

void reject_target_rank(const char *name, int rank, const struct window *window) {
    error_set(ERROR_RANK, "pass one of those ranks, or MPI_PROC_NULL",
              "%s is %d, but the ranks of the window are 0 to %d", name, rank, window->size - 1);
}

void reject_assertion(const char *name, int assertion) {
    error_set(ERROR_ASSERT, "pass 0, or assertions such as MPI_MODE_NOCHECK joined by |",
              "%s is %d, which has bits that no assertion has", name, assertion);
}

void reject_lock_type(const char *name, int type) {
    reject_constant(name, type, "MPI_LOCK_SHARED or MPI_LOCK_EXCLUSIVE");
}

enum error create_window(enum flavor flavor, void *memory, int64_t size, int64_t unit,
                         struct info *hints, struct comm *comm, struct window **window) {
    static const int flavors[] = {[FLAVOR_CREATE] = MPI_WIN_FLAVOR_CREATE,
                                  [FLAVOR_ALLOCATE] = MPI_WIN_FLAVOR_ALLOCATE,
                                  [FLAVOR_DYNAMIC] = MPI_WIN_FLAVOR_DYNAMIC,
                                  [FLAVOR_SHARED] = MPI_WIN_FLAVOR_SHARED};
    bool created = flavor == FLAVOR_CREATE;
    if (created && !memory && size > 0)
        return error_set(ERROR_ARG, "pass the memory, or use MPI_Win_create_dynamic",
                         "base is NULL, but size is %" PRId64, size);
    struct window_plan plan = {flavor, created ? memory : NULL,           size, unit,
                               hints,  {flavors[flavor], MPI_WIN_UNIFIED}};
    return window_create(&plan, comm, created ? NULL : memory, window);
}
