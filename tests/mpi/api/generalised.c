/* Generalised requests run their callbacks at the right moments, and return their errors.
 * Ranks: 1 */
#include <pthread.h>
#include <time.h>

#include "check.h"

struct work {
    MPI_Request request;
    int queries, frees, cancels, cancel_saw_complete;
    int query_result, free_result;
};

static int query(void *state, MPI_Status *status) {
    struct work *work = state;
    work->queries++;
    status->MPI_SOURCE = 3;
    status->MPI_TAG = 4;
    MPI_Status_set_elements(status, MPI_INT, 5);
    MPI_Status_set_cancelled(status, work->cancels > 0);
    return work->query_result;
}

static int release(void *state) {
    struct work *work = state;
    work->frees++;
    return work->free_result;
}

static int cancel(void *state, int complete) {
    struct work *work = state;
    work->cancels++;
    work->cancel_saw_complete = complete;
    return MPI_SUCCESS;
}

static MPI_Request start(struct work *work) {
    MPI_Grequest_start(query, release, cancel, work, &work->request);
    return work->request;
}

static void life_cycle(void) {
    struct work work = {0};
    MPI_Request request = start(&work);
    MPI_Status status = {.MPI_ERROR = 1234};
    int flag = 1, count = 0;
    MPI_Test(&request, &flag, &status);
    CHECK(!flag && !work.queries);
    MPI_Cancel(&request);
    CHECK(work.cancels == 1 && !work.cancel_saw_complete);
    MPI_Grequest_complete(request);
    CHECK_ERROR(MPI_Grequest_complete(request), MPI_ERR_REQUEST);
    MPI_Request_get_status(request, &flag, MPI_STATUS_IGNORE);
    CHECK(flag && work.queries == 1 && !work.frees);
    MPI_Wait(&request, &status);
    CHECK(request == MPI_REQUEST_NULL && work.queries == 2 && work.frees == 1);
    MPI_Get_count(&status, MPI_INT, &count);
    MPI_Test_cancelled(&status, &flag);
    CHECK(status.MPI_SOURCE == 3 && status.MPI_TAG == 4 && count == 5 && flag);
    CHECK_EQUAL(status.MPI_ERROR, 1234);
}

static void freed_before_completion(void) {
    struct work work = {0};
    MPI_Request request = start(&work);
    MPI_Request_free(&request);
    CHECK_EQUAL(work.frees, 0);
    CHECK_EQUAL(MPI_Grequest_complete(work.request), MPI_SUCCESS);
    CHECK(work.frees == 1 && !work.queries);
}

static void failing_callbacks(void) {
    struct work works[] = {{.query_result = MPI_ERR_IO}, {0}, {.free_result = MPI_ERR_QUOTA}};
    MPI_Request requests[3];
    MPI_Status statuses[3];
    for (int i = 0; i < 3; i++)
        MPI_Grequest_complete(requests[i] = start(&works[i]));
    CHECK_ERROR(MPI_Waitall(3, requests, statuses), MPI_ERR_IN_STATUS);
    CHECK_ERROR(statuses[0].MPI_ERROR, MPI_ERR_IO);
    CHECK_ERROR(statuses[1].MPI_ERROR, MPI_SUCCESS);
    CHECK_ERROR(statuses[2].MPI_ERROR, MPI_ERR_QUOTA);
}

/* The pause gives the waiter time to fall asleep, which is the harder case. */
static void *complete_later(void *state) {
    nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
    MPI_Grequest_complete(((struct work *)state)->request);
    return NULL;
}

static void completed_by_another_thread(void) {
    struct work work = {0};
    MPI_Request requests[] = {MPI_REQUEST_NULL, start(&work)};
    pthread_t thread;
    int index = -1;
    CHECK_EQUAL(pthread_create(&thread, NULL, complete_later, &work), 0);
    MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
    pthread_join(thread, NULL);
    CHECK(index == 1 && work.frees == 1);
}

int main(void) {
    check_start_threads(MPI_THREAD_MULTIPLE);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    life_cycle();
    freed_before_completion();
    failing_callbacks();
    completed_by_another_thread();
    return check_finish();
}
