/* uplink.h - the role of an agent on another host than mpiexec's. It talks to its parent on its
 * standard streams, and kills all that it started when it loses that parent. */
#pragma once

#include "job/gate.h"
#include "launch/description.h"

/* An agent that a scheduler started gives its link to mpiexec, to use in place of those streams.
 * adapt may change the job's description for this host. Either may be NULL. */
_Noreturn void uplink_run(const struct gate_link *link, void (*adapt)(struct description *job));
