/* Threads that race to be the first in the library each open, use and close their own sessions.
 * Ranks: 1 3
 * Flags: -pthread */
#include <pthread.h>

#include "check.h"

enum { THREADS = 4, ROUNDS = 5 };

static void *work(void *tag) {
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Info info;
        MPI_Session session;
        MPI_Group group;
        MPI_Comm comm;
        int own = *(char *)tag + round, size = 0, sum = 0;
        MPI_Info_create(&info);
        MPI_Info_set(info, "thread_level", "MPI_THREAD_SERIALIZED");
        MPI_Session_init(info, MPI_ERRORS_ARE_FATAL, &session);
        MPI_Info_free(&info);
        MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
        MPI_Comm_create_from_group(group, tag, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
        MPI_Comm_size(comm, &size);
        MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, comm);
        CHECK_EQUAL(sum, own * size);
        MPI_Comm_disconnect(&comm);
        MPI_Group_free(&group);
        MPI_Session_finalize(&session);
    }
    return NULL;
}

int main(void) {
    static char tags[THREADS][2] = {"a", "b", "c", "d"};
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, work, tags[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
