/* thread.h - the library's own helper threads. The caller holds the library lock. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#define THREAD_NAME "muster-helper"

/* Turns the library lock on, and starts a thread that takes none of the program's signals. */
bool thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument);

/* The same for a thread that needs no lock, and that nobody joins. */
bool thread_start_apart(void *(*run)(void *argument), void *argument);

/* Lets go of the library lock until the thread has ended. */
void thread_join(pthread_t thread);
