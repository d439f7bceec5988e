/* lookout.h - notices a rank that died, in a job whose launcher lets the rest run on, as srun does.
 *
 * On a host, the ranks look at the roll (boot/roll.h). Between hosts, they keep a connection to the
 * first rank of the next one, which its death refuses or resets. */
#pragma once

#include <stdbool.h>

/* For a rank that has had nothing to do for a while. It costs a look at the clock. */
void lookout_look(void);

/* Before the job's last barrier. Wait until lookout_is_posted: a call that is refused later could
 * mean that the other rank has finished. */
void lookout_prepare_for_end(void);
bool lookout_is_posted(void);

/* For when ranks may finish each in its own time: no further call is made. */
void lookout_stop_calling(void);

void lookout_start(void);
