/* signals.h - the signals that an agent's two processes take in. All stay blocked and are read from
 * a descriptor, so neither process has a handler. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* Tells the agent that its front has died. */
#define SIGNAL_FRONT_DIED SIGPWR

/* Blocks them, and returns the descriptor. A forked child reads its own signals from it. */
int signals_open(void);

/* The next signal that has arrived, or 0. */
int signals_next(int fd);

/* From the front to its agent, which can then tell such a signal from one that was sent to itself,
 * even when both come together. */
void signals_relay(pid_t agent, int number);
bool signals_last_was_relayed(void);

/* Exits. After Ctrl-C it dies of that signal, or a shell would go on with its script or loop. */
_Noreturn void signals_exit(int status);

/* Whether a signal asks for the job to end, rather than only to be passed on. */
bool signal_ends_job(int number);

/* Whether it is one with which schedulers warn a program of its end. */
bool signal_is_warning(int number);

/* Such as "signal 11 (Segmentation fault)". The text lasts until the next call. */
const char *signal_describe(int number);
