/* The wait and test family reports just the requests that are done, and passes over null and
 * inactive ones.
 * Ranks: 1 2 */
#include "message.h"

enum { COUNT = 6, NULL_SLOT = 1, INACTIVE_SLOT = 4 };

static MPI_Request requests[COUNT];
static MPI_Status statuses[COUNT];
static int values[COUNT], slots[COUNT];

/* The receive in slot i has tag i. */
static void post_receives(void) {
    for (int i = 0; i < COUNT; i++) {
        values[i] = -1;
        if (i != NULL_SLOT && i != INACTIVE_SLOT)
            MPI_Irecv(&values[i], 1, MPI_INT, partner(), i, MPI_COMM_WORLD, &requests[i]);
    }
}

static void release(int slot) {
    meet_partner();
    MPI_Send(&slot, 1, MPI_INT, partner(), slot, MPI_COMM_WORLD);
}

static void check_done(int slot, MPI_Status status) {
    CHECK(requests[slot] == MPI_REQUEST_NULL);
    CHECK_EQUAL(values[slot], slot);
    CHECK_STATUS(status, partner(), slot, sizeof(int));
}

static void check_nothing_is_done(void) {
    int done = 1, slot = 0, count = -1;
    MPI_Testany(COUNT, requests, &slot, &done, MPI_STATUS_IGNORE);
    CHECK(!done && slot == MPI_UNDEFINED);
    MPI_Testsome(COUNT, requests, &count, slots, statuses);
    CHECK_EQUAL(count, 0);
    MPI_Testall(COUNT, requests, &done, statuses);
    CHECK(!done);
}

static void test_one_at_a_time(void) {
    int done = 0, slot = -1;
    post_receives();
    check_nothing_is_done();
    release(5);
    MPI_Waitany(COUNT, requests, &slot, statuses);
    CHECK_EQUAL(slot, 5);
    check_done(5, statuses[0]);
    release(2);
    while (!done)
        MPI_Testany(COUNT, requests, &slot, &done, statuses);
    CHECK_EQUAL(slot, 2);
    check_done(2, statuses[0]);
    release(0);
    for (done = 0; !done;)
        MPI_Test(&requests[0], &done, statuses);
    check_done(0, statuses[0]);
    release(3);
    MPI_Wait(&requests[3], statuses);
    check_done(3, statuses[0]);
}

static void test_some(int (*some)(int, MPI_Request *, int *, int *, MPI_Status *)) {
    static const int pairs[2][2] = {{3, 5}, {0, 2}};
    post_receives();
    for (int round = 0; round < 2; round++) {
        release(pairs[round][1]);
        release(pairs[round][0]);
        for (int total = 0, count = 0; total < 2; total += count) {
            some(COUNT, requests, &count, slots, statuses);
            CHECK(count >= (some == MPI_Waitsome) && total + count <= 2);
            for (int i = 0; i < count; i++) {
                CHECK(slots[i] == pairs[round][0] || slots[i] == pairs[round][1]);
                check_done(slots[i], statuses[i]);
            }
        }
    }
}

static void test_all(int blocking) {
    int done = 1;
    post_receives();
    release(0);
    while (!is_done(requests[0]))
        continue;
    MPI_Testall(COUNT, requests, &done, statuses);
    CHECK(!done && requests[0] != MPI_REQUEST_NULL);
    release(2);
    release(3);
    release(5);
    if (blocking)
        MPI_Waitall(COUNT, requests, statuses);
    while (!blocking && !done)
        MPI_Testall(COUNT, requests, &done, statuses);
    for (int i = 0; i < COUNT; i++)
        if (i == NULL_SLOT || i == INACTIVE_SLOT)
            CHECK_STATUS(statuses[i], MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
        else
            check_done(i, statuses[i]);
}

static void test_none_active(int length) {
    int done = 0, slot = 0, count = 0;
    MPI_Waitany(length, requests, &slot, statuses);
    CHECK_EQUAL(slot, MPI_UNDEFINED);
    CHECK_STATUS(statuses[0], MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
    MPI_Testany(length, requests, &slot, &done, statuses);
    CHECK(done && slot == MPI_UNDEFINED);
    MPI_Waitsome(length, requests, &count, slots, statuses);
    CHECK_EQUAL(count, MPI_UNDEFINED);
    MPI_Testsome(length, requests, &count, slots, MPI_STATUSES_IGNORE);
    CHECK_EQUAL(count, MPI_UNDEFINED);
    MPI_Testall(length, requests, &done, MPI_STATUSES_IGNORE);
    CHECK(done && is_done(requests[NULL_SLOT]) && is_done(requests[INACTIVE_SLOT]));
    CHECK(requests[INACTIVE_SLOT] != MPI_REQUEST_NULL);
}

int main(void) {
    check_start();
    meet_partner();
    requests[NULL_SLOT] = MPI_REQUEST_NULL;
    MPI_Recv_init(NULL, 0, MPI_INT, partner(), 99, MPI_COMM_WORLD, &requests[INACTIVE_SLOT]);
    test_one_at_a_time();
    test_some(MPI_Waitsome);
    test_some(MPI_Testsome);
    test_all(1);
    test_all(0);
    test_none_active(COUNT);
    test_none_active(0);
    MPI_Request_free(&requests[INACTIVE_SLOT]);
    return check_finish();
}
