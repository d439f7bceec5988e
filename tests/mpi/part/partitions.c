/* Partitioned sends round a ring: unlike cuts, early arrival, pairing, threads and mistakes.
 * Ranks: 1 3
 * Flags: -pthread */
#include <pthread.h>

#include "check.h"

enum { TAG = 5, THREADS = 4, PER_THREAD = 50 };

static int next, previous;

static void plan(int *out, int send_parts, int *in, int receive_parts, int total,
                 MPI_Request pair[2]) {
    MPI_Psend_init(out, send_parts, total / send_parts, MPI_INT, next, TAG, MPI_COMM_WORLD,
                   MPI_INFO_NULL, &pair[0]);
    MPI_Precv_init(in, receive_parts, total / receive_parts, MPI_INT, previous, TAG, MPI_COMM_WORLD,
                   MPI_INFO_NULL, &pair[1]);
}

static void free_pair(MPI_Request pair[2]) {
    MPI_Request_free(&pair[0]);
    MPI_Request_free(&pair[1]);
}

/* The receiver's elements are triples with gaps, which the sender's partitions cut through. */
static void unlike_cuts(int send_parts, int receive_parts, int factor) {
    check_case("%d to %d partitions, factor %d", send_parts, receive_parts, factor);
    int total = send_parts * receive_parts * factor * 3;
    int *out = check_allocate(total, sizeof(int)), *in = check_allocate(2 * total, sizeof(int));
    MPI_Datatype spaced, triple;
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
    MPI_Type_contiguous(3, spaced, &triple);
    MPI_Type_commit(&triple);
    MPI_Request pair[2];
    MPI_Psend_init(out, send_parts, total / send_parts, MPI_INT, next, TAG, MPI_COMM_WORLD,
                   MPI_INFO_NULL, &pair[0]);
    MPI_Precv_init(in, receive_parts, send_parts * factor, triple, previous, TAG, MPI_COMM_WORLD,
                   MPI_INFO_NULL, &pair[1]);
    MPI_Type_free(&triple);
    MPI_Type_free(&spaced);
    for (int round = 0; round < 3; round++) {
        MPI_Startall(2, pair);
        for (int i = 0; i < total; i++)
            out[i] = i + round + world_rank;
        for (int i = 0; i < send_parts; i++)
            MPI_Pready(round == 0   ? i
                       : round == 1 ? send_parts - 1 - i
                                    : i * 5 % send_parts,
                       pair[0]);
        MPI_Status statuses[2];
        MPI_Waitall(2, pair, statuses);
        int count = -1;
        MPI_Get_count(&statuses[1], MPI_INT, &count);
        CHECK(count == total && statuses[1].MPI_SOURCE == previous && statuses[1].MPI_TAG == TAG);
        for (int i = 0; i < 2 * total; i++)
            CHECK_EQUAL(in[i], i % 2 ? 0 : i / 2 + round + previous);
    }
    free_pair(pair);
    free(out);
    free(in);
}

static void parts_arrive_early(void) {
    int out[4] = {1, 2, 3, 4}, in[4] = {0}, arrived = 0;
    MPI_Request pair[2];
    plan(out, 4, in, 2, 4, pair);
    MPI_Startall(2, pair);
    MPI_Pready_range(1, 3, pair[0]);
    while (!arrived)
        MPI_Parrived(pair[1], 1, &arrived);
    CHECK(in[2] == 3 && in[3] == 4);
    MPI_Parrived(pair[1], 0, &arrived);
    CHECK(!arrived);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Pready_list(1, (int[]){0}, pair[0]);
    MPI_Waitall(2, pair, MPI_STATUSES_IGNORE);
    CHECK(memcmp(in, out, sizeof in) == 0);
    free_pair(pair);
}

static void empty_parts_arrive_only_once_sent(void) {
    int arrived = 1;
    MPI_Request pair[2];
    plan(NULL, 2, NULL, 2, 0, pair);
    MPI_Startall(2, pair);
    MPI_Parrived(pair[1], 0, &arrived);
    CHECK(!arrived);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Pready_range(0, 1, pair[0]);
    while (!arrived)
        MPI_Parrived(pair[1], 0, &arrived);
    MPI_Waitall(2, pair, MPI_STATUSES_IGNORE);
    free_pair(pair);
}

static void pairs_follow_their_making(void) {
    int out[3] = {1, 2, 3}, in[3] = {0};
    MPI_Request unused[2], first[2], second[2], ordinary;
    MPI_Irecv(&in[2], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &ordinary);
    plan(out, 1, in, 1, 1, unused);
    free_pair(unused);
    plan(&out[0], 1, &in[0], 1, 1, first);
    plan(&out[1], 1, &in[1], 1, 1, second);
    MPI_Startall(4, (MPI_Request[]){first[1], second[0], second[1], first[0]});
    MPI_Pready(0, second[0]);
    MPI_Pready(0, first[0]);
    MPI_Send(&out[2], 1, MPI_INT, next, TAG, MPI_COMM_WORLD);
    MPI_Waitall(5, (MPI_Request[]){first[0], first[1], second[0], second[1], ordinary},
                MPI_STATUSES_IGNORE);
    CHECK(memcmp(in, out, sizeof in) == 0);
    free_pair(first);
    free_pair(second);
}

static int shared_out[THREADS * PER_THREAD], shared_in[THREADS * PER_THREAD];
static MPI_Request shared_pair[2];

static void *fill_and_await(void *argument) {
    int first = (int)(intptr_t)argument;
    for (int i = first; i < THREADS * PER_THREAD; i += THREADS) {
        shared_out[i] = i + 1;
        MPI_Pready(i, shared_pair[0]);
    }
    for (int arrived = 0; !arrived;)
        MPI_Parrived(shared_pair[1], first, &arrived);
    for (int i = first * PER_THREAD; i < (first + 1) * PER_THREAD; i++)
        CHECK_EQUAL(shared_in[i], i + 1);
    return NULL;
}

static void threads_share_a_request(void) {
    pthread_t threads[THREADS];
    plan(shared_out, THREADS * PER_THREAD, shared_in, THREADS, THREADS * PER_THREAD, shared_pair);
    MPI_Startall(2, shared_pair);
    for (intptr_t i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, fill_and_await, (void *)i) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    MPI_Waitall(2, shared_pair, MPI_STATUSES_IGNORE);
    free_pair(shared_pair);
}

static void mistakes(void) {
    int out[4] = {1, 2, 3, 4}, in[4] = {0}, arrived = 0;
    MPI_Request pair[2];
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Precv_init(in, 1, 1, MPI_INT, MPI_ANY_SOURCE, TAG, MPI_COMM_WORLD,
                               MPI_INFO_NULL, &pair[1]),
                MPI_ERR_RANK);
    MPI_Psend_init(out, 2, 2, MPI_INT, next, TAG, MPI_COMM_WORLD, MPI_INFO_NULL, &pair[0]);
    MPI_Precv_init(in, 3, 1, MPI_INT, previous, TAG, MPI_COMM_WORLD, MPI_INFO_NULL, &pair[1]);
    CHECK_ERROR(MPI_Pready(0, pair[0]), MPI_ERR_REQUEST);
    MPI_Startall(2, pair);
    CHECK_ERROR(MPI_Pready(0, pair[1]), MPI_ERR_REQUEST);
    CHECK_ERROR(MPI_Parrived(pair[0], 0, &arrived), MPI_ERR_REQUEST);
    CHECK_ERROR(MPI_Pready(2, pair[0]), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Pready(1, pair[0]), MPI_SUCCESS);
    CHECK_ERROR(MPI_Pready_range(0, 1, pair[0]), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Pready(0, pair[0]), MPI_SUCCESS);
    CHECK_ERROR(MPI_Wait(&pair[1], MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE);
    CHECK_ERROR(MPI_Wait(&pair[0], MPI_STATUS_IGNORE), MPI_SUCCESS);
    CHECK(in[2] == 3 && in[3] == 0);
    free_pair(pair);

    MPI_Psend_init(out, 1, 1, MPI_INT, MPI_PROC_NULL, TAG, MPI_COMM_WORLD, MPI_INFO_NULL, &pair[0]);
    MPI_Precv_init(in, 1, 1, MPI_INT, MPI_PROC_NULL, TAG, MPI_COMM_WORLD, MPI_INFO_NULL, &pair[1]);
    MPI_Startall(2, pair);
    MPI_Pready(0, pair[0]);
    CHECK_ERROR(MPI_Waitall(2, pair, MPI_STATUSES_IGNORE), MPI_SUCCESS);
    free_pair(pair);
}

int main(void) {
    check_start_threads(MPI_THREAD_MULTIPLE);
    next = (world_rank + 1) % world_size;
    previous = (world_rank + world_size - 1) % world_size;
    unlike_cuts(1, 1, 0);
    unlike_cuts(33, 17, 1);
    unlike_cuts(4, 7, 1000);
    check_case("the rest");
    parts_arrive_early();
    empty_parts_arrive_only_once_sent();
    pairs_follow_their_making();
    threads_share_a_request();
    mistakes();
    return check_finish();
}
