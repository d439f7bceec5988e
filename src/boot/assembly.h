/* assembly.h - brings a job together under a foreign launcher. The lowest rank of each host acts as
 * its keeper meanwhile, so all ranks must call it. Afterwards that rank has no duties. */
#pragma once

#include "boot/boot.h"
#include "boot/launcher.h"

enum error assembly_join(const struct launcher *launcher, const struct task *task,
                         struct boot_job *job);

/* Puts a host's card into the segment. Ranks may do so at the same time. */
enum error assembly_fetch_card(const struct launcher *launcher, const struct task *task,
                               struct segment *segment, int host);
