/* counter.h - an abstract name at which this user's other processes can call an agent. */
#pragma once

/* admit takes over each connection, which is nonblocking. Other users are turned away. The job
 * does not depend on a counter, so one that cannot be opened is left closed. */
void counter_open(const char *name, void (*admit)(int fd));
