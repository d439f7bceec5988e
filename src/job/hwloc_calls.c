#include "job/hwloc_calls.h"

#include <dlfcn.h>

#define RESOLVE(name) is_complete &= (hwloc.name = dlsym(library, "hwloc_" #name)) != NULL;

struct hwloc_calls hwloc;

bool hwloc_calls_load(bool is_shared) {
    void *library = dlopen("libhwloc.so.15", RTLD_LAZY | (is_shared ? RTLD_GLOBAL : RTLD_LOCAL));
    bool is_complete = true;
    if (!library)
        return false;
    HWLOC_CALLS(RESOLVE)
    return is_complete;
}

hwloc_obj_t hwloc_calls_first(hwloc_topology_t topology, hwloc_obj_type_t type) {
    return hwloc.get_obj_by_depth(topology, hwloc.get_type_depth(topology, type), 0);
}
