/* MPI_THREAD_MULTIPLE is granted, and threads that make and complete handles at once do not meet.
 * Ranks: 1 2 */
#include <pthread.h>

#include "check.h"

enum { THREADS = 3, ROUNDS = 500 };

static void *exchange(void *argument) {
    int tag = *(int *)argument, is_main = 1;
    MPI_Is_thread_main(&is_main);
    CHECK(!is_main);
    int next = (world_rank + 1) % world_size;
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Datatype pair;
        MPI_Request requests[2];
        int out[] = {tag, round}, in[2];
        MPI_Type_contiguous(2, MPI_INT, &pair);
        MPI_Type_commit(&pair);
        MPI_Irecv(in, 1, pair, MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(out, 1, pair, next, tag, MPI_COMM_WORLD, &requests[1]);
        MPI_Type_free(&pair);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        CHECK(in[0] == tag && in[1] == round);
    }
    return NULL;
}

static void expect_phase(int initialized, int finalized) {
    int flag = -1;
    MPI_Initialized(&flag);
    CHECK_EQUAL(flag, initialized);
    MPI_Finalized(&flag);
    CHECK_EQUAL(flag, finalized);
}

int main(void) {
    expect_phase(0, 0);
    check_start_threads(MPI_THREAD_MULTIPLE);
    expect_phase(1, 0);
    int level = -1, is_main = 0;
    MPI_Query_thread(&level);
    CHECK_EQUAL(level, MPI_THREAD_MULTIPLE);
    MPI_Is_thread_main(&is_main);
    CHECK(is_main);

    pthread_t threads[THREADS];
    int tags[THREADS];
    for (int i = 0; i < THREADS; i++) {
        tags[i] = i;
        CHECK_EQUAL(pthread_create(&threads[i], NULL, exchange, &tags[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    int status = check_finish();
    expect_phase(1, 1);
    return status;
}
