/* Threads make communicators at the same time, in whatever order each rank's happen to run.
 * Ranks: 3
 * Flags: -pthread */
#include <pthread.h>

#include "members.h"

enum { THREADS = 3, ROUNDS = 20 };

static MPI_Comm parents[THREADS];
static MPI_Group everyone;

static void expect_only_thread(MPI_Comm comm, int thread) {
    int sum = 0;
    MPI_Allreduce(&thread, &sum, 1, MPI_INT, MPI_SUM, comm);
    CHECK_EQUAL(sum, thread * world_size);
    MPI_Comm_free(&comm);
}

static void *work(void *parent) {
    int thread = (int)((MPI_Comm *)parent - parents);
    char tag[] = {(char)('a' + thread), '\0'};
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Comm comm;
        MPI_Comm_create_group(MPI_COMM_WORLD, everyone, thread, &comm);
        expect_only_thread(comm, thread);
        MPI_Comm_create_from_group(everyone, tag, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
        expect_only_thread(comm, thread);
        MPI_Comm_dup(parents[thread], &comm);
        expect_only_thread(comm, thread);
        MPI_Comm_split(parents[thread], 0, -world_rank, &comm);
        expect_only_thread(comm, thread);
    }
    return NULL;
}

int main(void) {
    check_start_threads(MPI_THREAD_MULTIPLE);
    everyone = members_group(members_from(0, 1));
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &parents[i]);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, work, &parents[(i + world_rank) % THREADS]),
                    0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&parents[i]);
    MPI_Group_free(&everyone);
    return check_finish();
}
