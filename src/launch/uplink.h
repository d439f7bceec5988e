/* uplink.h - the role of an agent on another host than mpiexec's. It talks to its parent on its
 * standard streams, and kills all that it started when it loses that parent. */
#pragma once

_Noreturn void uplink_run(void);
