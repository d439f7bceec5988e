/* Wrong one-sided calls return the right class, change nothing, and leave the window usable.
 * Ranks: 2 */
#include <stdint.h>

#include "window.h"

enum { COUNT = 4, SIZE = COUNT * sizeof(int) };

static int values[2 * COUNT] = {1, 2, 3, 4, 5, 6, 7, 8};

static int put(const struct window *window, MPI_Aint offset, int count) {
    return MPI_Put(values, count, MPI_INT, next_rank(), window->starts[next_rank()] + offset, count,
                   MPI_INT, window->handle);
}

static void epochs_are_checked(const struct window *window) {
    MPI_Win win = window->handle;
    int flag = 0;
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    CHECK_ERROR(put(window, 0, 1), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_unlock(0, win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_unlock_all(win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_flush(0, win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_flush_all(win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_complete(win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_wait(win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_test(win, &flag), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_lock(-1, 0, 0, win), MPI_ERR_LOCKTYPE);
    CHECK_ERROR(MPI_Win_lock(MPI_LOCK_SHARED, world_size, 0, win), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Win_fence(1 << 30, win), MPI_ERR_ASSERT);

    MPI_Win_lock(MPI_LOCK_SHARED, world_rank, 0, win);
    CHECK_ERROR(put(window, 0, 1), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_lock(MPI_LOCK_SHARED, world_rank, 0, win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_lock_all(0, win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_fence(0, win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_free(&win), MPI_ERR_RMA_SYNC);
    CHECK_EQUAL(MPI_Win_unlock(world_rank, win), MPI_SUCCESS);

    MPI_Win_post(MPI_GROUP_EMPTY, 0, win);
    MPI_Win_start(MPI_GROUP_EMPTY, 0, win);
    CHECK_ERROR(put(window, 0, 1), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_post(MPI_GROUP_EMPTY, 0, win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_start(MPI_GROUP_EMPTY, 0, win), MPI_ERR_RMA_SYNC);
    CHECK_EQUAL(MPI_Win_complete(win), MPI_SUCCESS);
    CHECK_ERROR(MPI_Win_free(&win), MPI_ERR_RMA_SYNC);
    CHECK_EQUAL(MPI_Win_wait(win), MPI_SUCCESS);

    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK_ERROR(put(window, 0, 1), MPI_ERR_RMA_SYNC);
    CHECK_EQUAL(*(int *)window->base, 0);
}

/* Only the target knows what it has attached, so the flush may be the one to fail. */
static int outcome(const struct window *window, int code) {
    return code ? code : MPI_Win_flush(next_rank(), window->handle);
}

static void ranges_are_checked(const struct window *window) {
    static int many[20000];
    MPI_Win win = window->handle;
    MPI_Aint start = window->starts[next_rank()];
    MPI_Datatype wide;
    MPI_Type_vector(2, 1, COUNT, MPI_INT, &wide);
    MPI_Type_commit(&wide);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, win);
    CHECK_ERROR(outcome(window, put(window, 0, COUNT + 1)), MPI_ERR_RMA_RANGE);
    CHECK_ERROR(outcome(window, put(window, SIZE - 1, 1)), MPI_ERR_RMA_RANGE);
    CHECK_ERROR(outcome(window, put(window, INT64_MAX / 2, 1)), MPI_ERR_RMA_RANGE);
    CHECK_ERROR(outcome(window, put(window, -4, 2)),
                window->kind == DYNAMIC ? MPI_ERR_RMA_RANGE : MPI_ERR_DISP);
    CHECK_ERROR(outcome(window, MPI_Put(values, 2, MPI_INT, next_rank(), start, 1, wide, win)),
                MPI_ERR_RMA_RANGE);
    for (int count = COUNT + 1; count <= COUNT_OF(many); count += COUNT_OF(many) - COUNT - 1) {
        CHECK_ERROR(
            outcome(window, MPI_Get(many, count, MPI_INT, next_rank(), start, count, MPI_INT, win)),
            MPI_ERR_RMA_RANGE);
        CHECK_ERROR(
            outcome(window, MPI_Put(many, count, MPI_INT, next_rank(), start, count, MPI_INT, win)),
            MPI_ERR_RMA_RANGE);
    }
    window_meet(window);
    for (int i = 0; i < COUNT; i++)
        CHECK_EQUAL(((int *)window->base)[i], 0);
    window_meet(window);
    CHECK_EQUAL(outcome(window, put(window, 2 * SIZE, 0)), MPI_SUCCESS);
    CHECK_EQUAL(outcome(window, put(window, 0, COUNT)), MPI_SUCCESS);
    window_meet(window);
    CHECK_EQUAL(((int *)window->base)[COUNT - 1], COUNT);
    MPI_Win_unlock_all(win);
    MPI_Type_free(&wide);
}

static void add(void *in, void *inout, int *count, MPI_Datatype *type) {
    (void)in, (void)inout, (void)count, (void)type;
    CHECK(!"called");
}

static void operands_are_checked(const struct window *window) {
    MPI_Win win = window->handle;
    MPI_Aint start = window->starts[0];
    float real[3] = {0};
    MPI_Op own;
    MPI_Op_create(add, 1, &own);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_fence(0, win);
    CHECK_ERROR(MPI_Put(values, 2, MPI_INT, 0, start, 1, MPI_INT, win), MPI_ERR_TYPE);
    CHECK_ERROR(MPI_Get(values, 1, MPI_INT, 0, start, 2, MPI_INT, win), MPI_ERR_TYPE);
    CHECK_ERROR(MPI_Put(values, 1, MPI_INT, 0, start, -1, MPI_INT, win), MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Put(values, 1, MPI_INT, world_size, 0, 1, MPI_INT, win), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Accumulate(values, 1, MPI_INT, 0, start, 1, MPI_INT, own, win), MPI_ERR_OP);
    CHECK_ERROR(MPI_Accumulate(real, 1, MPI_FLOAT, 0, start, 1, MPI_FLOAT, MPI_BOR, win),
                MPI_ERR_OP);
    CHECK_ERROR(MPI_Compare_and_swap(real, real + 1, real + 2, MPI_FLOAT, 0, start, win),
                MPI_ERR_TYPE);
    CHECK_EQUAL(MPI_Put(values, 1, MPI_INT, MPI_PROC_NULL, -1, 1, MPI_INT, win), MPI_SUCCESS);
    MPI_Win_fence(0, win);
    MPI_Op_free(&own);

    void *base = NULL;
    int unit = 0;
    if (window->kind == DYNAMIC) {
        CHECK_ERROR(MPI_Win_shared_query(win, 0, &start, &unit, &base), MPI_ERR_RMA_FLAVOR);
        CHECK_ERROR(MPI_Win_attach(win, (char *)window->base + 1, 1), MPI_ERR_RMA_ATTACH);
        CHECK_ERROR(MPI_Win_detach(win, values), MPI_ERR_RMA_ATTACH);
    } else {
        CHECK_ERROR(MPI_Win_attach(win, values, 1), MPI_ERR_RMA_FLAVOR);
    }
}

static void creation_fails_on_all_ranks(void) {
    MPI_Win win;
    void *base = NULL;
    MPI_Aint too_much = world_rank == 0 ? INT64_MAX / 2 : 8;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Win_allocate(too_much, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win),
                MPI_ERR_NO_MEM);
    CHECK_ERROR(MPI_Win_allocate_shared(too_much, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win),
                window_kind_count() > SHARED ? MPI_ERR_NO_MEM : MPI_ERR_RMA_SHARED);
    CHECK_ERROR(MPI_Win_create(values, -1, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win), MPI_ERR_SIZE);
    CHECK_ERROR(MPI_Win_create(values, 4, 0, MPI_INFO_NULL, MPI_COMM_WORLD, &win), MPI_ERR_DISP);
    CHECK_ERROR(MPI_Win_fence(0, MPI_WIN_NULL), MPI_ERR_WIN);
}

int main(void) {
    check_start();
    creation_fails_on_all_ranks();
    ON_EACH_KIND(epochs_are_checked, SIZE);
    ON_EACH_KIND(ranges_are_checked, SIZE);
    ON_EACH_KIND(operands_are_checked, SIZE);
    return check_finish();
}
