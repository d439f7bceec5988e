/* device.h - how far each hardware thread is from a network card or GPU. */
#pragma once

#include <hwloc.h>

#include "launch/machine.h"

/* Fills in the machine's device and distances, or its device_fault. name is the system's for the
 * device (mlx5_0, eth1, cuda0), a PCI address, or "auto" for the host's only card. */
void device_measure(hwloc_topology_t topology, const char *name, struct machine *machine);

/* 0 for a CPU that the device is attached to; larger numbers are farther. */
uint16_t device_distance(hwloc_topology_t topology, hwloc_obj_t device, int cpu);
