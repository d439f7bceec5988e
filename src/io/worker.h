/* worker.h - a thread that runs a file's nonblocking calls, in order, as blocking ones.
 * It starts with the first of them. The caller holds the library lock, and so does each task. */
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "base/list.h"

struct task {
    struct link link;
    void (*run)(struct task *task); /* may free the task */
};

/* It starts zeroed. */
struct worker {
    bool started;
    int unfinished;
    struct link queue;
    sem_t work;
    pthread_t thread;
};

/* Where the system refuses a thread, the task runs before this returns. */
void worker_add(struct worker *worker, struct task *task);

/* Each waits for all tasks. */
void worker_drain(struct worker *worker);
void worker_stop(struct worker *worker);
