/* descendants.h - ends all processes beneath this one, which must be a subreaper. Those that left
 * their process group or session become our children as their parents die, and are found then. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Whether we have a child, alive or not yet waited for. */
bool descendants_exist(void);

/* Calls visit for each child. */
void descendants_visit_children(void (*visit)(pid_t pid));

/* Sends SIGKILL to each child but those that is_spared names, and returns how many it reached.
 * Call it again whenever one has been waited for. is_spared may be NULL. */
int descendants_kill(bool (*is_spared)(pid_t pid));

/* Kills and waits until none is left. */
void descendants_end(bool (*is_spared)(pid_t pid));
