/* dialogue.h - blocking talk on a plain socket, during which messages keep moving and other threads
 * get the library lock. net_open_outward has succeeded. A deadline is a time of clock_now. */
#pragma once

#include <poll.h>

#include "comm/roster.h"

#define DIALOGUE_FOREVER INT64_MAX

/* Sleeps as poll does. False, with errno set, when the deadline came first. */
bool dialogue_await(struct pollfd *sockets, int count, int64_t deadline);

/* These move all the bytes, or fail with errno set: ECONNRESET at the end of the stream, and EPROTO
 * for what is no roster. */
bool dialogue_read(int fd, void *bytes, size_t size, int64_t deadline);
bool dialogue_write(int fd, const void *bytes, size_t size, int64_t deadline);
struct roster *dialogue_read_roster(int fd, int64_t deadline);

/* Reads what has come, without waiting, and adds its length to *held. False on failure. */
bool dialogue_read_some(int fd, void *bytes, size_t size, size_t *held);
