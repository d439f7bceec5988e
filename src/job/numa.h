/* numa.h - keeps the rings that a rank reads on its own NUMA node, so that polling them stays
 * local. Where the kernel forbids that, memory lands wherever it is first touched. */
#pragma once

#include "job/cpus.h"
#include "job/segment.h"

bool numa_has_several_nodes(void);

/* That of the first of these CPUs, or of the CPU that we are on; -1 if unknown. */
int numa_node_of(const struct cpus *cpus);
int numa_own_node(void);

/* It holds for all who map the segment, but only for pages that nobody has touched yet. So the
 * keeper does it for ranks that it pins, and each rank for itself as it starts. */
void numa_place_rings(struct segment *segment, int reader, int node);
