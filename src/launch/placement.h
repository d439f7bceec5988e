/* placement.h - decides which host runs each rank.
 *
 * A program without hosts of its own takes those of the first. Ranks fill the slots in order, after
 * those that earlier programs took, unless the program has a --host list to itself.
 * When slots run out, the hosts share the rest in proportion to their slots, and each host's ranks
 * stay consecutive. A number of ranks per host deals out that many to each host in turn instead.
 * The policy may ask for a rankfile's hosts, for so many ranks per object, or for an even share. */
#pragma once

#include "launch/options.h"

/* Fills in the description's runs and hosts, and the counts in its plan. own_host becomes the
 * index of the host that we run on, or -1 when it has no rank. */
enum error placement_make(const struct options *options, struct description *description,
                          int *own_host);
