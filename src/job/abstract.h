/* abstract.h - Unix sockets with abstract names, for packets between one user's processes.
 *
 * Such a name is no file, so nothing is left behind, but any user can take it or call it. So a
 * listener whose name another user holds takes an alias, and no call succeeds unless the other end
 * is our own user's. The listener must check its callers itself (abstract_peer).
 *
 * Functions that give a socket return -1 with errno set: ECONNREFUSED also for another user's. */
#pragma once

#include <sys/socket.h>

#include "base/error.h"

/* flags is 0 or SOCK_NONBLOCK. EADDRINUSE when our own user holds the name. */
int abstract_listen(const char *name, int flags);

/* Waits while the listener's queue is full, so the name must be one that nobody could guess. */
int abstract_call(const char *name);

/* Fails with EAGAIN instead, and does not look for an alias. */
int abstract_try(const char *name);

/* Also finds an alias. A full queue, which may be a stranger's, holds it up for a second. */
int abstract_search(const char *name);

/* Hands over a connection to each of our user's listeners whose name starts so. */
enum error abstract_call_all(const char *prefix, void (*take)(int fd));

/* The process at the other end, as this one sees it. */
struct ucred abstract_peer(int connection);
