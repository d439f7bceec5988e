/* MPI_Comm_split_type: a split by host or process set, and then perhaps one within each host. */
#include <string.h>

#include "comm/create.h"
#include "comm/hardware.h"
#include "comm/session.h"

#define HOST_PSET "mpix://SHARED"
#define RESOURCE_KEY "mpi_hw_resource_type"

struct division {
    int color;
    enum resource resource; /* RESOURCE_MACHINE when the first split is all */
};

/* A process that names no resource that we know joins no communicator. */
static struct division choose(enum split_type type, struct info *hints) {
    const char *pset = info_find(hints, "mpi_pset_name"), *name = info_find(hints, RESOURCE_KEY);
    bool guided = type == SPLIT_HW_GUIDED || type == SPLIT_RESOURCE_GUIDED;
    enum resource resource = RESOURCE_MACHINE;
    if (type == SPLIT_CLUSTER)
        return (struct division){0};
    if (type == SPLIT_RESOURCE_GUIDED && pset)
        return (struct division){.color = session_color_of_pset(pset)};
    if (type >= SPLIT_NEAR)
        resource = (enum resource)(type - SPLIT_NEAR);
    else if (guided && (!name || strcmp(name, "mpi_shared_memory") != 0))
        resource = name ? hardware_find(name) : RESOURCE_COUNT;
    if (type == SPLIT_UNDEFINED || resource == RESOURCE_COUNT)
        return (struct division){.color = UNDEFINED};
    /* Processes that name different resources must not wait for each other in the second split. */
    return (struct division){session_color_of_pset(HOST_PSET) ^ (int)resource << 24, resource};
}

/* Replaces *comm with this process's part of it. */
static enum error narrow(struct comm **comm, int color) {
    struct comm *whole = *comm;
    enum error error = comm_split(whole, color, 0, comm);
    comm_free(whole);
    return error;
}

/* Goes down the resources until one divides the processes. Those that are not confined to one of a
 * kind leave there, and so make what remains a strict subset. */
static enum error narrow_unguided(struct comm **comm, int size, struct info *hints) {
    enum resource resource = RESOURCE_MACHINE;
    enum error error = ERROR_NONE;
    while (*comm && (*comm)->context->group->size == size) {
        if (++resource == RESOURCE_COUNT || size == 1 || context_is_inter((*comm)->context))
            return narrow(comm, UNDEFINED);
        /* If none is confined to one, as on a host with no such thing, the next kind is tried. */
        int index = hardware_locate(resource);
        error = narrow(comm, index == UNDEFINED ? INT32_MAX : index);
        if (*comm && index == UNDEFINED && (*comm)->context->group->size < size)
            return narrow(comm, UNDEFINED);
    }
    if (*comm && hints && hints->object.number != INFO_ENV)
        info_put(hints, RESOURCE_KEY, hardware_name(resource));
    return error;
}

enum error comm_split_type(struct comm *comm, enum split_type type, int key, struct info *hints,
                           struct comm **result) {
    struct division division = choose(type, hints);
    enum error error = comm_split(comm, division.color, key, result);
    if (*result && type == SPLIT_HW_UNGUIDED) {
        error = narrow_unguided(result, comm->context->group->size, hints);
    } else if (*result && division.resource != RESOURCE_MACHINE) {
        int index = hardware_locate(division.resource);
        error = narrow(result, index == UNDEFINED && type >= SPLIT_NEAR ? INT32_MAX : index);
    }
    return *result && !error ? comm_set_info(*result, hints) : error;
}
