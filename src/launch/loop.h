/* loop.h - the agent's one event loop. */
#pragma once

#include <event2/buffer.h>
#include <event2/event.h>
#include <stdint.h>

/* Before any use of libevent: makes a lack of memory fatal, where a buffer would drop bytes. */
void loop_open(void);

typedef void loop_callback(void *argument);

/* Calls back whenever the descriptor is readable, or writable, between event_add and event_del. */
struct event *loop_reader(int fd, loop_callback *callback, void *argument);
struct event *loop_writer(int fd, loop_callback *callback, void *argument);

/* Calls back once for each loop_after. */
struct event *loop_timer(loop_callback *callback, void *argument);
void loop_after(struct event *timer, int64_t milliseconds);

/* The same, for a timer that is never stopped or moved. */
void loop_once(int64_t milliseconds, loop_callback *callback);

/* Frees an event of this module, if there is one, and clears the pointer. */
void loop_forget(struct event **event);

_Noreturn void loop_run(void);
