/* Collectives stay right on more communicators than shared memory has boards for, when ranks run
 * out of them at different times, and on boards that freed communicators have left behind.
 * Ranks: 2 3 5 */
#include "check.h"

enum { COMMUNICATORS = 40, CALLS = 6, PATIENT_CALLS = 1100, LENGTH = 300 };

static void use(MPI_Comm comm, int calls, int seed) {
    int rank, size, data[LENGTH];
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    for (int call = 0; call < calls; call++) {
        int length = call % 3 ? 1 : LENGTH, root = call % size;
        for (int i = 0; i < length; i++)
            data[i] = seed + call + i + rank;
        if (call % 2)
            MPI_Bcast(data, length, MPI_INT, root, comm);
        else
            MPI_Allreduce(MPI_IN_PLACE, data, length, MPI_INT, MPI_MAX, comm);
        for (int i = 0; i < length; i++)
            CHECK_EQUAL(data[i], seed + call + i + (call % 2 ? root : size - 1));
    }
}

/* Every other one leaves out the last rank, which therefore has boards to spare. */
static MPI_Comm make(int number) {
    MPI_Comm comm;
    MPI_Comm_split(MPI_COMM_WORLD, number % 2 && world_rank == world_size - 1, 0, &comm);
    use(comm, CALLS, number);
    return comm;
}

int main(void) {
    check_start();
    MPI_Comm comms[COMMUNICATORS];
    for (int i = 0; i < COMMUNICATORS; i++)
        comms[i] = make(i);
    for (int i = 0; i < COMMUNICATORS / 2; i++) {
        MPI_Comm_free(&comms[i]);
        comms[i] = i % 4 ? MPI_COMM_NULL : make(COMMUNICATORS + i);
    }
    use(comms[COMMUNICATORS - 2], PATIENT_CALLS, 0);
    for (int i = 0; i < COMMUNICATORS; i++) {
        if (comms[i] == MPI_COMM_NULL)
            continue;
        use(comms[i], CALLS, -i);
        MPI_Comm_free(&comms[i]);
    }
    return check_finish();
}
