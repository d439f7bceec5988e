/* Of several requests that are done, MPI_Waitany gives the one that was done first. In a long array
 * it still finds whatever the program puts there between calls.
 * Ranks: 1 */
#include "check.h"

enum { LONG = 1000, STEP = 7 };

static MPI_Request requests[LONG];

static void post(int position) {
    MPI_Irecv(NULL, 0, MPI_INT, 0, position, MPI_COMM_SELF, &requests[position]);
}

static void finish(int position) {
    MPI_Ssend(NULL, 0, MPI_INT, 0, position, MPI_COMM_SELF);
}

static int next(int count) {
    int index = -1;
    MPI_Waitany(count, requests, &index, MPI_STATUS_IGNORE);
    return index;
}

/* Collects some of a new round of requests, and leaves the rest done. */
static void take_in_order(int count, int taken) {
    for (int i = 0; i < count; i++)
        post(i);
    for (int i = 0; i < count; i++)
        finish((i * STEP + 2) % count);
    for (int i = 0; i < taken; i++)
        CHECK_EQUAL(next(count), (i * STEP + 2) % count);
}

static void change_between_calls(void) {
    for (int i = 0; i < LONG; i++)
        post(i);
    for (int i = 0; i < 10; i++) {
        finish(i);
        CHECK_EQUAL(next(LONG), i);
    }
    post(3);
    finish(3);
    CHECK_EQUAL(next(LONG), 3);
    requests[5] = requests[500];
    requests[500] = MPI_REQUEST_NULL;
    finish(500);
    CHECK_EQUAL(next(LONG), 5);
    MPI_Request_free(&requests[600]);
    finish(600);
    finish(LONG - 1);
    finish(20);
    CHECK_EQUAL(next(LONG - 1), 20);
    CHECK_EQUAL(next(LONG), LONG - 1);

    /* A place that is always ready does not starve a newcomer. */
    post(0);
    finish(0);
    int turns = 0;
    do {
        CHECK(turns++ <= 2 * LONG);
        if (requests[20] == MPI_REQUEST_NULL) {
            post(20);
            finish(20);
        }
    } while (next(LONG) != 0);
    for (int i = 0; i < LONG; i++)
        if (requests[i] != MPI_REQUEST_NULL)
            MPI_Cancel(&requests[i]);
    MPI_Waitall(LONG, requests, MPI_STATUSES_IGNORE);
    CHECK_EQUAL(next(LONG), MPI_UNDEFINED);
}

int main(void) {
    check_start();
    take_in_order(4, 4);
    take_in_order(LONG, LONG);
    take_in_order(LONG, LONG / 2);
    MPI_Waitall(LONG, requests, MPI_STATUSES_IGNORE);
    take_in_order(LONG, LONG);
    change_between_calls();
    return check_finish();
}
