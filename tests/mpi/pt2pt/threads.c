/* Threads send, receive and probe at once, and one that waits never holds up another.
 * Ranks: 1 2 3 */
#include <pthread.h>
#include <stdatomic.h>

#include "message.h"

enum { THREADS = 4, ROUNDS = 60, SHARED_TAG = 100, SHARED_EACH = 100 };

static MPI_Comm comms[THREADS];
static atomic_int times_seen[THREADS * SHARED_EACH];

static void run_threads(void *(*body)(void *)) {
    pthread_t threads[THREADS];
    for (intptr_t i = 0; i < THREADS; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, body, (void *)i), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void *exchange(void *argument) {
    int thread = (int)(intptr_t)argument;
    for (int round = 0; round < ROUNDS; round++) {
        int size = typical_sizes[round < 7 ? round : (round + thread) % 6];
        check_case("thread %d exchanges %d bytes", thread, size);
        struct transfer send = start_send(size, partner(), thread);
        receive_pattern(size, partner(), thread);
        finish(send);
    }
    return NULL;
}

/* Even threads block in a synchronous send that only another thread can receive. */
static void *send_to_own_rank(void *argument) {
    int thread = (int)(intptr_t)argument;
    for (int round = 0; round < ROUNDS; round++) {
        int value = thread % 2 ? -1 : round;
        if (thread % 2)
            MPI_Recv(&value, 1, MPI_INT, 0, thread / 2, MPI_COMM_SELF, MPI_STATUS_IGNORE);
        else
            MPI_Ssend(&value, 1, MPI_INT, 0, thread / 2, MPI_COMM_SELF);
        CHECK_EQUAL(value, round);
    }
    return NULL;
}

static void *share_one_stream(void *argument) {
    for (int i = 0; i < SHARED_EACH; i++) {
        int number = (int)(intptr_t)argument * SHARED_EACH + i;
        MPI_Message message;
        MPI_Send(&number, 1, MPI_INT, partner(), SHARED_TAG, MPI_COMM_WORLD);
        MPI_Mprobe(MPI_ANY_SOURCE, SHARED_TAG, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(&number, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
        times_seen[number]++;
    }
    return NULL;
}

static void *reduce_on_own_communicator(void *argument) {
    int thread = (int)(intptr_t)argument;
    for (int round = 0; round < ROUNDS; round++) {
        int sum = thread + round;
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comms[thread]);
        CHECK_EQUAL(sum, (thread + round) * world_size);
    }
    return NULL;
}

int main(void) {
    check_start_threads(MPI_THREAD_MULTIPLE);
    run_threads(exchange);
    run_threads(send_to_own_rank);
    run_threads(share_one_stream);
    for (int i = 0; i < COUNT_OF(times_seen); i++)
        CHECK_EQUAL(times_seen[i], 1);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    run_threads(reduce_on_own_communicator);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&comms[i]);
    return check_finish();
}
