/* munge.h - envelopes for a gate that only this user can make and open, on any host of a cluster
 * that runs MUNGE. They need no secret of our own. */
#pragma once

#include "base/error.h"
#include "job/gate.h"

/* Loads libmunge, and checks that its daemon answers. Envelopes of another job will not open. */
enum error munge_start(uint64_t job);

extern const struct gate_envelope munge_envelope;
