/* connect.h - connecting groups through a port or a socket, and parting, with comm.h's conventions.
 * The port's name and the hints matter only at the root. */
#pragma once

#include "comm/comm.h"

enum error connect_accept(const char *port, struct info *hints, int root, struct comm *comm,
                          struct comm **result);
enum error connect_connect(const char *port, struct info *hints, int root, struct comm *comm,
                           struct comm **result);

/* It reads from the socket exactly what the other side's call writes. */
enum error connect_join(int fd, struct comm **result);

enum error connect_disconnect(struct comm *comm);

/* For the calls that have a root: checks it, and that comm is no intercommunicator. */
enum error connect_check_root(int root, const struct comm *comm);
