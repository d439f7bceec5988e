/* gpus.h - gives each rank the NVIDIA GPUs that are nearest to its CPUs, for --gpus-per-rank. */
#pragma once

#include <hwloc.h>

#include "launch/mapping.h"

/* Lists those that we may use in a machine, in the order of their PCI addresses. */
void gpus_find(hwloc_topology_t topology, struct machine *machine);

/* Sets each tenant's gpus, once its CPUs are chosen. Ranks share only when there are too few. */
enum error gpus_assign(int per_rank, const struct machine *machine, struct mapping *mapping);
