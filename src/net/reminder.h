/* reminder.h - runs a function shortly, even if the program has left the library by then. The
 * first call starts a thread, and with it the library lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Calls action, with the lock held, after delay nanoseconds, unless a reminder is set already.
 * False: there can be no reminders, since no thread could be started. */
bool reminder_set(void (*action)(void), int64_t delay);

/* Ends the thread. No action runs afterwards. */
void reminder_stop(void);
