/* bond.h - what it means for jobs to be connected: each communicator or window that spans jobs
 * has a bond. So has each such file, through the window of its shared pointer.
 *
 * While a bond lasts, none of its members finishes finalising, and the failure of one job ends the
 * others. It ends in a barrier on a context of its own. A member enters that when it frees the
 * communicator or finalises, in any order, and only finalising waits for the others. */
#pragma once

#include "msg/context.h"

struct bond;

/* Sets *bond, which stays NULL when all members are of this job. It becomes NULL again when this
 * process leaves the bond. Every member of the context makes this call. */
void bond_make(const struct context *context, struct bond **bond);

/* Enters the barrier. This and bond_cut do nothing for NULL. */
void bond_leave(struct bond *bond);

/* Ends it at once. For when the members have just met in a barrier, and all make this call. */
void bond_cut(struct bond *bond);

/* Leaves every bond, and waits until all have ended. */
void bond_end_all(void);

/* Calls visit with both groups of each bond that this process has not left. */
void bond_visit_groups(void (*visit)(const struct group *group, void *argument), void *argument);
