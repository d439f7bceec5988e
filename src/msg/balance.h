/* balance.h - spreads the waiting ranks of a crowded host evenly over its CPUs.
 *
 * A round of messages takes as many turns as the fullest CPU has ranks, and the kernel needs many
 * milliseconds to even out processes that keep yielding. So a rank steps over to an emptier CPU by
 * itself. Its affinity is the same afterwards, and the kernel may move it again.
 *
 * Two ranks that talk only to each other also seek one CPU if they swap much, and two if little. */
#pragma once

#include <stdint.h>

/* For a rank that has just yielded. Most calls return at once. */
void balance_consider(int64_t now);
