/* console.h - writes the job's output to mpiexec's standard output and error, in whole lines. It
 * never waits for a slow reader, since signals and heartbeats must go on meanwhile. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "launch/message.h"

/* relieved is called when a stream may no longer be congested, and broken with the errno of a write
 * that failed. What follows on that stream is dropped. */
void console_open(int ranks, void (*relieved)(enum stream stream), void (*broken)(int number));

void console_show(const struct message *output);
bool console_is_congested(enum stream stream);

/* No rank will print more: lets go of unfinished lines. */
void console_finish(void);

/* Adds a message of our own to standard error. */
void console_say(const char *text, size_t size);

/* Calls back once everything has been written. */
void console_when_written(void (*written)(void *unused));
