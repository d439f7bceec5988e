/* roll.h - how the ranks of a host keep track of each other when no agent does. */
#pragma once

#include "boot/boot.h"

/* Marks this rank as alive, and waits until all of the host have. The plan then says whether their
 * CPUs, taken together, are too few. False when the deadline passed first. */
bool roll_answer(const struct boot_job *job, int local, int64_t deadline);

/* While a rank has left, its end is no failure. */
void roll_sign_off(bool has_left);

/* True for about one caller of the host in each half second, after it has looked for ranks that
 * died. One that it finds ends the job. */
bool roll_patrol(void);

/* True for the first rank of the host to fail, which alone should say why. */
bool roll_claim_failure(void);
