/* Threads spawn at once, and share a port, while another has been asleep since before any socket.
 * Ranks: 1
 * Flags: -pthread */
#include <pthread.h>
#include <unistd.h>

#include "check.h"

enum { THREADS = 3 };

static char *program, port[MPI_MAX_PORT_NAME];

static void *sleep_until_told(void *unused) {
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return unused;
}

/* A child connects again, to whichever thread takes its call. */
static void *spawn_and_accept(void *own) {
    MPI_Comm child, caller;
    int size = 0;
    MPI_Comm_spawn(program, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, *(MPI_Comm *)own, &child,
                   MPI_ERRCODES_IGNORE);
    MPI_Send(port, sizeof port, MPI_CHAR, 0, 0, child);
    MPI_Comm_disconnect(&child);
    MPI_Comm_accept(port, MPI_INFO_NULL, 0, *(MPI_Comm *)own, &caller);
    MPI_Recv(&size, 1, MPI_INT, 0, 0, caller, MPI_STATUS_IGNORE);
    CHECK_EQUAL(size, 1);
    MPI_Comm_disconnect(&caller);
    return NULL;
}

static void be_child(MPI_Comm parent) {
    MPI_Recv(port, sizeof port, MPI_CHAR, 0, 0, parent, MPI_STATUS_IGNORE);
    MPI_Comm_disconnect(&parent);
    MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &parent);
    MPI_Send(&world_size, 1, MPI_INT, 0, 0, parent);
    MPI_Comm_disconnect(&parent);
}

int main(int count, char **words) {
    MPI_Comm parent, comms[THREADS];
    pthread_t sleeper, threads[THREADS];
    (void)count;
    program = words[0];
    check_start_threads(MPI_THREAD_MULTIPLE);
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL) {
        be_child(parent);
        return check_finish();
    }
    CHECK_EQUAL(pthread_create(&sleeper, NULL, sleep_until_told, NULL), 0);
    usleep(20000); /* the test also holds if it is still awake */
    MPI_Open_port(MPI_INFO_NULL, port);
    for (int i = 0; i < THREADS; i++) {
        MPI_Comm_dup(MPI_COMM_SELF, &comms[i]);
        CHECK_EQUAL(pthread_create(&threads[i], NULL, spawn_and_accept, &comms[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    pthread_join(sleeper, NULL);
    return check_finish();
}
