/* hardware.h - which parts of its host a process is confined to. hwloc is loaded on first need. */
#pragma once

#include "comm/info.h"

/* From large to small. */
enum resource {
    RESOURCE_MACHINE,
    RESOURCE_PACKAGE,
    RESOURCE_NUMA_NODE,
    RESOURCE_DIE,
    RESOURCE_L3_CACHE,
    RESOURCE_L2_CACHE,
    RESOURCE_L1_CACHE,
    RESOURCE_CORE,
    RESOURCE_THREAD,
    RESOURCE_COUNT
};

/* Such as "hwloc://Core". */
const char *hardware_name(enum resource resource);

/* Takes such a name, with or without its prefix. RESOURCE_COUNT when it is none. */
enum resource hardware_find(const char *name);

/* The index, on its host, of the one resource of this kind on which the process may run now.
 * UNDEFINED when there are several or none, or when hwloc is not installed. */
int hardware_locate(enum resource resource);

/* MPI_Get_hw_resource_info. */
enum error hardware_describe(struct info **info);
