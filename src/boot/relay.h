/* relay.h - lets the keepers of a Slurm step pool texts with no server. They form a tree in the
 * order of the step's node list, and each calls its parent's gate: on the step's reserved ports, or
 * on ports derived from the step. Texts are gathered to the first node, and its answer goes to all.
 */
#pragma once

#include "boot/launcher.h"

/* At the first node, digest turns all the texts, joined in any order, into the answer; it returns
 * NULL after recording a cause. The caller frees the answer. */
enum error relay_exchange(const struct task *task, const char *text,
                          char *(*digest)(const struct task *task, char *texts), char **answer);
