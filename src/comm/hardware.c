#include "comm/hardware.h"

#include <string.h>

#include "job/hwloc_calls.h"
#include "msg/group.h"

#define PREFIX "hwloc://"

static const struct {
    char name[20], alias[12];
    hwloc_obj_type_t type;
} resources[RESOURCE_COUNT] = {
    {PREFIX "Machine", "node", HWLOC_OBJ_MACHINE},
    {PREFIX "Package", "socket", HWLOC_OBJ_PACKAGE},
    {PREFIX "NUMANode", "numa", HWLOC_OBJ_NUMANODE},
    {PREFIX "Die", "die", HWLOC_OBJ_DIE},
    {PREFIX "L3Cache", "l3", HWLOC_OBJ_L3CACHE},
    {PREFIX "L2Cache", "l2", HWLOC_OBJ_L2CACHE},
    {PREFIX "L1Cache", "l1dcache", HWLOC_OBJ_L1CACHE},
    {PREFIX "Core", "core", HWLOC_OBJ_CORE},
    {PREFIX "PU", "hwthread", HWLOC_OBJ_PU},
};

static hwloc_topology_t topology;
static hwloc_bitmap_t binding; /* NULL unless all is loaded */

/* With what its cgroup hides from each, ranks would number the same core differently. */
static void load(void) {
    if (hwloc_calls_load(false) && hwloc.topology_init(&topology) == 0 &&
        hwloc.topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) == 0 &&
        hwloc.topology_load(topology) == 0)
        binding = hwloc.bitmap_alloc();
}

/* The first of its kind, or NULL. */
static hwloc_obj_t first_of(enum resource resource) {
    static bool tried;
    if (!tried)
        load();
    tried = true;
    if (!binding)
        return NULL;
    return hwloc_calls_first(topology, resources[resource].type);
}

const char *hardware_name(enum resource resource) {
    return resources[resource].name;
}

enum resource hardware_find(const char *name) {
    if (strncasecmp(name, PREFIX, strlen(PREFIX)) == 0)
        name += strlen(PREFIX);
    enum resource resource = 0;
    while (resource < RESOURCE_COUNT && strcasecmp(name, resources[resource].alias) != 0 &&
           strcasecmp(name, resources[resource].name + strlen(PREFIX)) != 0)
        resource++;
    return resource;
}

int hardware_locate(enum resource resource) {
    if (resource == RESOURCE_MACHINE)
        return 0;
    hwloc_obj_t object = first_of(resource);
    if (!object || hwloc.get_cpubind(topology, binding, HWLOC_CPUBIND_PROCESS) != 0)
        return UNDEFINED;
    while (object && !hwloc.bitmap_isincluded(binding, object->cpuset))
        object = object->next_cousin;
    return object ? (int)object->logical_index : UNDEFINED;
}

enum error hardware_describe(struct info **info) {
    info_create(info);
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
        if (resource == RESOURCE_MACHINE || first_of(resource))
            info_put(*info, hardware_name(resource),
                     hardware_locate(resource) == UNDEFINED ? "false" : "true");
    return ERROR_NONE;
}
