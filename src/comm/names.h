/* names.h - published names, with no server and no file.
 *
 * A name is an abstract Unix socket of its publisher, named after the user and the service, on
 * which a thread gives the port to processes of the same user. So it goes away with its process. A
 * name that is not on this host is sought on the other hosts of this job and of connected jobs. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* Lets this process answer other hosts' questions. */
void names_start(void);

enum error names_publish(const char *service, const char *port);
enum error names_unpublish(const char *service, const char *port);

/* port has room for capacity bytes. */
enum error names_lookup(const char *service, char *port, size_t capacity);
