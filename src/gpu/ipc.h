/* ipc.h - device memory of other processes on this host, through CUDA IPC. Opening a handle takes a
 * good part of a millisecond, so mappings are kept. The caller holds the library lock, and carries
 * the notices to their process, in order and ahead of any address that relies on them.
 *
 * An owner tells each process of an allocation once. Whenever it has a new one to tell of, it first
 * withdraws all that have been freed. So an address that is used again never finds an old mapping,
 * and no allocator need be hooked. */
#pragma once

#include "gpu/driver.h"
#include "gpu/place.h"

struct ipc_notice {
    uint64_t id, base;
    int64_t size; /* 0 withdraws the allocation */
    struct driver_handle handle;
};

typedef void ipc_courier(int process, const struct ipc_notice *notice);

/* Sees to it that the process knows the allocation. False if it cannot be exported. */
bool ipc_export(const struct gpu_place *place, int process, ipc_courier *courier);

/* Needs no driver. */
void ipc_on_notice(int process, const struct ipc_notice *notice);

struct ipc_import;

/* The process's allocation that holds all these bytes, or NULL. id is 0, or the one that it must
 * have. */
struct ipc_import *ipc_find(int process, uint64_t address, int64_t length, uint64_t id);

/* Where its owner's address lies for the context of place, until ipc_unmap. NULL if the driver
 * refuses. If no other mapping was in the way, it is not asked again about that process. */
char *ipc_map(struct ipc_import *import, uint64_t address, const struct gpu_place *place);
void ipc_unmap(struct ipc_import *import);

/* Closes the mappings that are not in use. A mapping keeps freed memory from being used again. */
void ipc_close_idle(void);
