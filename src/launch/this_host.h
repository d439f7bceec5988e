/* this_host.h - the names that stand for the host we run on. No name server is ever asked. */
#pragma once

#include <stdbool.h>

const char *this_host_name(void);

/* Whether a name is this host's own, one of its addresses, or a name for one in /etc/hosts. */
bool this_host_is(const char *name);
