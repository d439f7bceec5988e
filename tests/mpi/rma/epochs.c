/* Locks exclude, accesses wait for their post, and a target that computes still answers.
 * Ranks: 2 4 */
#include <stdatomic.h>
#include <unistd.h>

#include "window.h"

enum { ROUNDS = 40, LONG_COUNT = 20000 };

/* Writers keep two counters equal, but not in between; readers must never see them differ. */
static void locks_exclude(const struct window *window) {
    MPI_Win win = window->handle;
    MPI_Aint start = window->starts[0];
    for (int round = 0; round < ROUNDS; round++) {
        int seen[2];
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
        MPI_Get(seen, 1, MPI_INT, 0, start, 1, MPI_INT, win);
        MPI_Win_flush(0, win);
        seen[0]++;
        MPI_Put(seen, 1, MPI_INT, 0, start, 1, MPI_INT, win);
        MPI_Win_flush(0, win);
        MPI_Put(seen, 1, MPI_INT, 0, start + (int)sizeof(int), 1, MPI_INT, win);
        MPI_Win_unlock(0, win);

        round % 2 ? MPI_Win_lock_all(0, win) : MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
        MPI_Get(seen, 2, MPI_INT, 0, start, 2, MPI_INT, win);
        round % 2 ? MPI_Win_unlock_all(win) : MPI_Win_unlock(0, win);
        CHECK_EQUAL(seen[0], seen[1]);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 0)
        CHECK_EQUAL(*(int *)window->base, ROUNDS * world_size);
}

/* Long data is read and written straight in the window, which must not outlast the lock. */
static void long_accesses_stay_under_their_lock(const struct window *window) {
    static int values[LONG_COUNT];
    MPI_Aint start = window->starts[0];
    for (int round = 0; round < ROUNDS / 4; round++) {
        for (int i = 0; i < LONG_COUNT; i++)
            values[i] = world_rank * ROUNDS + round;
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window->handle);
        MPI_Put(values, LONG_COUNT, MPI_INT, 0, start, LONG_COUNT, MPI_INT, window->handle);
        MPI_Win_unlock(0, window->handle);
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window->handle);
        MPI_Get(values, LONG_COUNT, MPI_INT, 0, start, LONG_COUNT, MPI_INT, window->handle);
        MPI_Win_unlock(0, window->handle);
        for (int i = 1; i < LONG_COUNT; i++)
            CHECK_EQUAL(values[i], values[0]);
    }
}

/* Were the locks taken in the order of the accesses, this would deadlock. */
static void locks_are_taken_in_the_order_given(const struct window *window) {
    const int one = 1;
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window->handle);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window->handle);
        for (int rank = 1; rank >= 0; rank--) {
            MPI_Accumulate(&one, 1, MPI_INT, rank, window->starts[rank], 1, MPI_INT, MPI_SUM,
                           window->handle);
            MPI_Win_flush(rank, window->handle);
        }
        MPI_Win_unlock(1, window->handle);
        MPI_Win_unlock(0, window->handle);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_EQUAL(*(int *)window->base, world_rank < 2 ? ROUNDS * world_size : 0);
}

/* Rank 1 has the first lock before rank 0 asks, so it gets the second first, too. */
static void the_order_holds_across_windows(const struct window *first) {
    struct window second = window_open(first->kind, sizeof(int));
    const int mark = 7;
    if (world_rank == 1)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, first->handle);
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 0)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, first->handle);
    if (world_rank == 1)
        usleep(20000);
    if (world_rank < 2) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, second.handle);
        if (world_rank == 0)
            CHECK_EQUAL(*(int *)second.base, mark);
        else
            MPI_Put(&mark, 1, MPI_INT, 0, second.starts[0], 1, MPI_INT, second.handle);
        MPI_Win_unlock(0, second.handle);
        MPI_Win_unlock(1, first->handle);
    }
    window_close(&second);
}

/* Rank 0 holds its own lock until the others have gone to sleep on it, and then keeps taking it
 * for moments, so that it comes free at any point of their waits. */
static void waiters_get_a_lock_that_is_seldom_free(const struct window *window) {
    const int one = 1;
    const volatile int *arrived = window->base;
    for (int round = 1; round <= 3; round++) {
        if (world_rank == 0)
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window->handle);
        MPI_Barrier(MPI_COMM_WORLD);
        if (world_rank != 0) {
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window->handle);
            MPI_Accumulate(&one, 1, MPI_INT, 0, window->starts[0], 1, MPI_INT, MPI_SUM,
                           window->handle);
        } else {
            usleep(10000);
            CHECK_EQUAL(*arrived, (round - 1) * (world_size - 1));
            while (*arrived != round * (world_size - 1)) {
                MPI_Win_unlock(0, window->handle);
                MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window->handle);
            }
        }
        MPI_Win_unlock(0, window->handle);
    }
}

/* The origin is free to run many epochs ahead, and the target takes in packets before each post. */
static void accesses_wait_for_their_post(const struct window *window) {
    enum { EPOCHS = 200 };
    MPI_Group other = group_of_rank(!world_rank);
    const volatile int *value = window->base;
    for (int epoch = 1; epoch <= EPOCHS && world_rank < 2; epoch++) {
        int flag = 0;
        if (world_rank == 0) {
            MPI_Win_start(other, 0, window->handle);
            MPI_Put(&epoch, 1, MPI_INT, 1, window->starts[1], 1, MPI_INT, window->handle);
            MPI_Win_complete(window->handle);
            continue;
        }
        MPI_Iprobe(0, 0, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
        CHECK_EQUAL(*value, epoch - 1);
        MPI_Win_post(other, 0, window->handle);
        for (flag = 0; !flag;)
            MPI_Win_test(window->handle, &flag);
        CHECK_EQUAL(*value, epoch);
    }
    MPI_Group_free(&other);
}

/* Rank 0 makes no MPI call until the others have each locked it and updated scattered memory. */
static void a_computing_target_answers(const struct window *window) {
    const int ones[2] = {1, 1};
    MPI_Datatype ends;
    MPI_Type_vector(2, 1, 2, MPI_INT, &ends);
    MPI_Type_commit(&ends);
    for (int round = 1; round <= 3; round++) {
        MPI_Barrier(MPI_COMM_WORLD);
        if (world_rank == 0) {
            while (atomic_load((atomic_int *)window->base + 2) != round * (world_size - 1))
                usleep(100);
            continue;
        }
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window->handle);
        MPI_Accumulate(ones, 2, MPI_INT, 0, window->starts[0], 1, ends, MPI_SUM, window->handle);
        MPI_Win_unlock(0, window->handle);
    }
    MPI_Type_free(&ends);
}

int main(void) {
    check_start();
    ON_EACH_KIND(locks_exclude, 2 * sizeof(int));
    ON_EACH_KIND(long_accesses_stay_under_their_lock, LONG_COUNT * sizeof(int));
    ON_EACH_KIND(locks_are_taken_in_the_order_given, sizeof(int));
    ON_EACH_KIND(the_order_holds_across_windows, sizeof(int));
    ON_EACH_KIND(waiters_get_a_lock_that_is_seldom_free, sizeof(int));
    ON_EACH_KIND(accesses_wait_for_their_post, sizeof(int));
    ON_EACH_KIND(a_computing_target_answers, 3 * sizeof(int));
    return check_finish();
}
