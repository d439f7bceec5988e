#include "io/worker.h"

#include "base/lock.h"
#include "base/thread.h"
#include "msg/stall.h"
#include "msg/wait.h"

/* Being woken with no task means stop. */
static void *work(void *argument) {
    struct worker *worker = argument;
    for (bool stop = false; !stop;) {
        if (sem_wait(&worker->work) != 0)
            continue;
        lock_enter();
        stop = list_is_empty(&worker->queue);
        if (!stop) {
            struct task *task = CONTAINER_OF(worker->queue.next, struct task, link);
            list_remove(&task->link);
            task->run(task);
            worker->unfinished--;
            stall_allow();
            wait_notify();
        }
        lock_leave();
    }
    return NULL;
}

void worker_add(struct worker *worker, struct task *task) {
    if (!worker->started) {
        list_clear(&worker->queue);
        sem_init(&worker->work, 0, 0);
        worker->started = thread_start(&worker->thread, work, worker);
    }
    if (!worker->started) {
        task->run(task);
        return;
    }
    worker->unfinished++;
    stall_forbid();
    list_append(&worker->queue, &task->link);
    sem_post(&worker->work);
}

static bool is_idle(void *worker) {
    return !((struct worker *)worker)->unfinished;
}

void worker_drain(struct worker *worker) {
    wait_until(is_idle, worker);
}

void worker_stop(struct worker *worker) {
    if (!worker->started)
        return;
    worker_drain(worker);
    sem_post(&worker->work);
    thread_join(worker->thread);
    sem_destroy(&worker->work);
    worker->started = false;
}
