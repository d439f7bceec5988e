/* this_host.h - the names that stand for the host we run on. No name server is ever asked. */
#pragma once

#include <stdbool.h>

const char *this_host_name(void);

/* Makes that the name by which a scheduler knows the host. The text must last. */
void this_host_rename(const char *name);

/* Whether a name is this host's own, one of its addresses, or a name for one in /etc/hosts. */
bool this_host_is(const char *name);
