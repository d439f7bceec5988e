/* Kernels in which two threads of each rank use MPI at once, each on a communicator of its own. */
#include <mpi.h>
#include <pthread.h>

#include "kernels.h"

enum { THREADS = 2, WINDOW = 64, WINDOWS_PER_STEP = 16 };

static MPI_Comm comms[THREADS];
static pthread_barrier_t meeting;
static const struct trial *shared_trial;
static long shared_step;

/* A window of nonblocking messages to the partner's thread of the same number, and its answer. */
static void send_window(const struct trial *trial, int thread, long first) {
    MPI_Request requests[WINDOW];
    size_t size = trial->size;
    char *slots = (trial->leads ? trial->out : trial->in) + size * WINDOW * thread;
    for (int i = 0; i < WINDOW; i++) {
        char *slot = slots + i * size;
        if (trial->leads) {
            payload_write(slot, size, (double)(first + i));
            MPI_Isend(slot, (int)size, MPI_BYTE, trial->partner, 1, comms[thread], &requests[i]);
        } else {
            MPI_Irecv(slot, (int)size, MPI_BYTE, trial->partner, 1, comms[thread], &requests[i]);
        }
    }
    MPI_Waitall(WINDOW, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < WINDOW && !trial->leads; i++)
        payload_check(slots + i * size, size, (double)(first + i));
    if (trial->leads)
        MPI_Recv(NULL, 0, MPI_BYTE, trial->partner, 0, comms[thread], MPI_STATUS_IGNORE);
    else
        MPI_Send(NULL, 0, MPI_BYTE, trial->partner, 0, comms[thread]);
}

static void take_part(int thread) {
    pthread_barrier_wait(&meeting);
    for (int i = 0; i < WINDOWS_PER_STEP && shared_trial->partner >= 0; i++)
        send_window(shared_trial, thread, shared_step + i + thread);
    pthread_barrier_wait(&meeting);
}

/* Between steps, and when the process ends, it sleeps outside MPI. */
static void *run_second_thread(void *cpu_entry) {
    serve_pin(*(int *)cpu_entry);
    for (;;)
        take_part(1);
    return NULL;
}

static void prepare_streams(struct trial *trial) {
    static int cpu_entry;
    trial->operations = THREADS * WINDOW * WINDOWS_PER_STEP;
    trial_reserve(trial, trial->size * THREADS * WINDOW, trial->size * THREADS * WINDOW);
    if (cpu_entry)
        return;
    cpu_entry = trial->ranks + trial->rank;
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    pthread_t thread;
    pthread_barrier_init(&meeting, NULL, THREADS);
    if (pthread_create(&thread, NULL, run_second_thread, &cpu_entry) != 0)
        fail("cannot start a thread");
}

static void two_streams(const struct trial *trial, long step) {
    shared_trial = trial;
    shared_step = step;
    take_part(0);
}

const struct kernel thread_kernels[] = {
    {"two_streams", prepare_streams, two_streams, NULL},
    {0},
};
