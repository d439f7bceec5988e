#include "comm/world.h"

#include "boot/boot.h"
#include "comm/comm.h"
#include "comm/runtime.h"
#include "msg/bsend.h"

_Atomic enum world_phase world_phase;

static void open_self(void) {
    struct group *group = group_of_range(boot_job.rank, 1, 1);
    struct context *context = context_create(CONTEXT_SELF_ID, group, NULL);
    comm_open_predefined(comm_self, context, "MPI_COMM_SELF");
    context_release(context);
    group_release(group);
}

enum error world_start(void) {
    if (world_phase == WORLD_RUNNING)
        return error_set(ERROR_OTHER, "initialise once, or ask MPI_Initialized first",
                         "MPI has been initialised already");
    if (world_phase == WORLD_FINALIZED)
        return error_set(ERROR_OTHER, "call MPI_Finalize once, when the program is done with MPI",
                         "MPI cannot be initialised again after MPI_Finalize");
    enum error error = runtime_acquire(true);
    if (error)
        return error;
    comm_open_predefined(comm_world, runtime_context(), "MPI_COMM_WORLD");
    open_self();
    world_phase = WORLD_RUNNING;
    return ERROR_NONE;
}

static void detach_buffer(struct context *context) {
    void *address = NULL;
    int64_t size = 0;
    bsend_detach(context, &address, &size);
}

enum error world_stop(void (*last_act)(void)) {
    if (world_phase != WORLD_RUNNING)
        return error_set(ERROR_OTHER, "call MPI_Finalize once, after MPI_Init",
                         "MPI is not initialised, or has been finalised already");
    enum error error = attribute_delete_all(comm_as_owner(comm_self));
    if (!error)
        error = attribute_delete_all(comm_as_owner(comm_world));
    if (error)
        return error;
    last_act();
    detach_buffer(NULL);
    detach_buffer(comm_self->context);
    detach_buffer(comm_world->context);
    comm_close_predefined(comm_self);
    comm_close_predefined(comm_world);
    runtime_release(true);
    world_phase = WORLD_FINALIZED;
    return ERROR_NONE;
}
