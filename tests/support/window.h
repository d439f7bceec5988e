/* window.h - a window of any kind, with the same face, for the one-sided tests. */
#pragma once

#include "check.h"

enum kind { CREATED, ALLOCATED, DYNAMIC, SHARED, KIND_COUNT };

/* Its memory starts as zeros, and its displacements count in bytes. */
struct window {
    MPI_Win handle;
    enum kind kind;
    void *base;
    MPI_Aint *starts; /* by rank: the displacement of its first byte */
};

/* A shared window needs all ranks on one host. */
static inline int window_kind_count_on(MPI_Comm comm) {
    MPI_Comm host;
    int size = 0, ranks = 0;
    MPI_Comm_size(comm, &ranks);
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &size);
    MPI_Comm_free(&host);
    return size == ranks ? KIND_COUNT : SHARED;
}

static inline int window_kind_count(void) {
    return window_kind_count_on(MPI_COMM_WORLD);
}

static inline struct window window_open_on(MPI_Comm comm, enum kind kind, MPI_Aint size) {
    struct window window = {.kind = kind, .starts = check_allocate(world_size, sizeof(MPI_Aint))};
    MPI_Aint start = 0;
    if (kind == CREATED || kind == DYNAMIC)
        window.base = check_allocate(size, 1);
    if (kind == CREATED) {
        MPI_Win_create(window.base, size, 1, MPI_INFO_NULL, comm, &window.handle);
    } else if (kind == DYNAMIC) {
        MPI_Win_create_dynamic(MPI_INFO_NULL, comm, &window.handle);
        MPI_Win_attach(window.handle, window.base, size);
        MPI_Get_address(window.base, &start);
    } else {
        (kind == SHARED ? MPI_Win_allocate_shared : MPI_Win_allocate)(size, 1, MPI_INFO_NULL, comm,
                                                                      &window.base, &window.handle);
        memset(window.base, 0, size);
    }
    MPI_Allgather(&start, 1, MPI_AINT, window.starts, 1, MPI_AINT, comm);
    return window;
}

static inline struct window window_open(enum kind kind, MPI_Aint size) {
    return window_open_on(MPI_COMM_WORLD, kind, size);
}

static inline void window_close(struct window *window) {
    CHECK_EQUAL(MPI_Win_free(&window->handle), MPI_SUCCESS);
    CHECK(window->handle == MPI_WIN_NULL);
    if (window->kind == CREATED || window->kind == DYNAMIC)
        free(window->base);
    free(window->starts);
}

/* Runs a test on a new window of each kind. */
static inline void on_each_kind(const char *name, void (*test)(const struct window *window),
                                MPI_Aint size) {
    static const char *const names[] = {"created", "allocated", "dynamic", "shared"};
    for (int kind = 0, count = window_kind_count(); kind < count; kind++) {
        check_case("%s, on a %s window", name, names[kind]);
        struct window window = window_open(kind, size);
        test(&window);
        window_close(&window);
    }
}

#define ON_EACH_KIND(test, size) on_each_kind(#test, test, size)

/* Orders this rank's loads and stores against everyone's accesses, within MPI_Win_lock_all. */
static inline void window_meet(const struct window *window) {
    MPI_Win_flush_all(window->handle);
    MPI_Win_sync(window->handle);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_sync(window->handle);
}

static inline int next_rank(void) {
    return (world_rank + 1) % world_size;
}

static inline int previous_rank(void) {
    return (world_rank + world_size - 1) % world_size;
}

static inline MPI_Group group_of_rank(int rank) {
    MPI_Group world, group;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &rank, &group);
    MPI_Group_free(&world);
    return group;
}
