/* testimony.h - says in the user's terms what a stalled rank waits for, and which messages it holds
 * that it might have meant. Ranks are named as in the world. */
#pragma once

#include "msg/stall.h"

void testimony_write(struct stall_cause cause, struct statement *statement);

/* Set by the one-sided layer: the process whose window a wait is for, or -1. */
extern int (*testimony_find_target)(struct stall_cause cause);
