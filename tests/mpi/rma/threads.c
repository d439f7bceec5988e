/* Threads access one window at once, and make and use windows of their own.
 * Ranks: 2 */
#include <pthread.h>
#include <unistd.h>

#include "window.h"

enum { THREADS = 3, ROUNDS = 60, LONG_COUNT = 10000 };

struct worker {
    pthread_t thread;
    int number;
    const struct window *window;
    MPI_Comm comm;
};

static void run_workers(void *(*work)(void *worker), const struct window *window) {
    struct worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){.number = i, .window = window};
        MPI_Comm_dup(MPI_COMM_WORLD, &workers[i].comm);
    }
    for (int i = 0; i < THREADS; i++)
        CHECK_EQUAL(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(workers[i].thread, NULL);
        MPI_Comm_free(&workers[i].comm);
    }
}

static void *access_common_window(void *argument) {
    const struct worker *worker = argument;
    MPI_Win win = worker->window->handle;
    MPI_Aint start = worker->window->starts[next_rank()];
    MPI_Aint own = start + (1 + worker->number * LONG_COUNT) * (int)sizeof(int);
    int *out = check_allocate(LONG_COUNT, sizeof(int)),
        *in = check_allocate(LONG_COUNT, sizeof(int));
    for (int round = 1, one = 1, before; round <= ROUNDS; round++) {
        int count = round % 4 ? 3 : LONG_COUNT;
        out[count - 1] = round;
        MPI_Put(out, count, MPI_INT, next_rank(), own, count, MPI_INT, win);
        MPI_Fetch_and_op(&one, &before, MPI_INT, next_rank(), start, MPI_SUM, win);
        round % 2 ? MPI_Win_flush(next_rank(), win) : MPI_Win_flush_all(win);
        MPI_Get(in, count, MPI_INT, next_rank(), own, count, MPI_INT, win);
        MPI_Win_flush_local_all(win);
        CHECK_EQUAL(in[count - 1], round);
    }
    free(out);
    free(in);
    return NULL;
}

static void threads_share_an_epoch(const struct window *window) {
    MPI_Win_lock_all(0, window->handle);
    run_workers(access_common_window, window);
    window_meet(window);
    CHECK_EQUAL(*(int *)window->base, THREADS * ROUNDS);
    MPI_Win_unlock_all(window->handle);
}

static void *lock_the_other_rank(void *argument) {
    const struct window *window = argument;
    int value = 0;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window->handle);
    usleep(40000);
    MPI_Get(&value, 1, MPI_INT, 1, window->starts[1], 1, MPI_INT, window->handle);
    MPI_Win_unlock(1, window->handle);
    CHECK_EQUAL(value, 1);
    return NULL;
}

/* Rank 1 keeps its lock from one thread of rank 0 until another has taken a different lock. */
static void threads_wait_only_for_their_own_locks(const struct window *window) {
    if (world_rank == 1)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window->handle);
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 1) {
        MPI_Recv(window->base, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Win_unlock(1, window->handle);
        return;
    }
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, lock_the_other_rank, (void *)window), 0);
    usleep(20000);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window->handle);
    MPI_Win_unlock(0, window->handle);
    MPI_Send(&(int){1}, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    pthread_join(thread, NULL);
}

static void *use_own_windows(void *argument) {
    const struct worker *worker = argument;
    for (int round = 0; round < ROUNDS / 10; round++) {
        MPI_Win win;
        int *base, value = round * THREADS + worker->number;
        MPI_Win_allocate(sizeof(int), 1, MPI_INFO_NULL, worker->comm, &base, &win);
        MPI_Win_fence(0, win);
        MPI_Put(&value, 1, MPI_INT, next_rank(), 0, 1, MPI_INT, win);
        MPI_Win_fence(0, win);
        CHECK_EQUAL(*base, value);
        MPI_Win_free(&win);
    }
    return NULL;
}

int main(void) {
    check_start_threads(MPI_THREAD_MULTIPLE);
    ON_EACH_KIND(threads_share_an_epoch, (1 + THREADS * LONG_COUNT) * sizeof(int));
    ON_EACH_KIND(threads_wait_only_for_their_own_locks, sizeof(int));
    run_workers(use_own_windows, NULL);
    return check_finish();
}
