#include "gpu/ipc.h"

#include <string.h>

#include "base/list.h"
#include "base/memory.h"
#include "base/settings.h"

enum { EXPORT_LIMIT = 128 }; /* for each process; past it, the least recently used is withdrawn */

struct export {
    struct link link;
    char *base;
    uint64_t id;
};

struct ipc_import {
    struct link link;
    struct partner *partner;
    struct ipc_notice notice;
    char *mapping;       /* or NULL */
    void *context;       /* of the mapping */
    uint64_t mapping_id; /* which tells whether it has gone with its context */
    int users;
    bool withdrawn; /* it is in no list, and goes with its last user */
};

struct partner {
    struct link exports, imports; /* the most recently used last */
    int process, export_count;
    int users; /* of all its imports */
    bool refused;
    struct partner *next;
};

static struct partner *partners;

static struct partner *partner_of(int process) {
    struct partner *partner = partners;
    while (partner && partner->process != process)
        partner = partner->next;
    if (partner)
        return partner;
    partner = memory_allocate(sizeof *partner);
    *partner = (struct partner){LIST_EMPTY(partner->exports), LIST_EMPTY(partner->imports),
                                .process = process, .next = partners};
    return partners = partner;
}

static void mark_used(struct link *list, struct link *link) {
    list_remove(link);
    list_append(list, link);
}

static bool still_exists(const char *base, uint64_t id) {
    struct gpu_place place;
    return gpu_find(base, &place) && place.id == id;
}

/* ---- The owner's side ---- */

static void make_way(struct partner *partner, ipc_courier *courier) {
    for (struct link *link = partner->exports.next, *next; link != &partner->exports; link = next) {
        struct export *export = (struct export *)link;
        next = link->next;
        if (partner->export_count < EXPORT_LIMIT && still_exists(export->base, export->id))
            continue;
        courier(partner->process, &(struct ipc_notice){.id = export->id});
        partner->export_count--;
        list_remove(link);
        free(export);
    }
}

bool ipc_export(const struct gpu_place *place, int process, ipc_courier *courier) {
    if (!place->exportable || strcasecmp(setting_text(SETTING_GPU), "staged") == 0)
        return false;
    struct partner *partner = partner_of(process);
    struct link *exports = &partner->exports;
    for (struct link *link = exports->previous; link != exports; link = link->previous) {
        if (((struct export *)link)->id == place->id) {
            mark_used(exports, link);
            return true;
        }
    }
    struct ipc_notice notice = {place->id, (uintptr_t)place->base, .size = place->size};
    driver_enter(place->context);
    int error = driver.get_handle(&notice.handle, place->base);
    driver_leave();
    if (error)
        return false;
    make_way(partner, courier);
    struct export *export = memory_allocate(sizeof *export);
    *export = (struct export){.base = place->base, .id = place->id};
    list_append(exports, &export->link);
    partner->export_count++;
    courier(process, &notice);
    return true;
}

/* ---- The other side ---- */

static bool is_mapped(const struct ipc_import *import) {
    return import->mapping && still_exists(import->mapping, import->mapping_id);
}

/* A failure leaves nothing to be done. */
static void close_mapping(struct ipc_import *import) {
    if (is_mapped(import)) {
        driver_enter(import->context);
        driver.close_handle(import->mapping);
        driver_leave();
    }
    import->mapping = NULL;
}

static void drop_if_over(struct ipc_import *import) {
    if (import->withdrawn && !import->users) {
        close_mapping(import);
        free(import);
    }
}

void ipc_on_notice(int process, const struct ipc_notice *notice) {
    struct partner *partner = partner_of(process);
    if (notice->size) {
        struct ipc_import *import = memory_allocate(sizeof *import);
        *import = (struct ipc_import){.partner = partner, .notice = *notice};
        list_append(&partner->imports, &import->link);
        return;
    }
    for (struct link *link = partner->imports.next; link != &partner->imports; link = link->next) {
        struct ipc_import *import = (struct ipc_import *)link;
        if (import->notice.id == notice->id) {
            list_remove(link);
            import->withdrawn = true;
            drop_if_over(import);
            return;
        }
    }
}

struct ipc_import *ipc_find(int process, uint64_t address, int64_t length, uint64_t id) {
    struct link *imports = &partner_of(process)->imports;
    for (struct link *link = imports->previous; link != imports; link = link->previous) {
        const struct ipc_notice *notice = &((struct ipc_import *)link)->notice;
        uint64_t offset = address - notice->base;
        if (offset < (uint64_t)notice->size && length <= notice->size - (int64_t)offset &&
            (!id || id == notice->id)) {
            mark_used(imports, link);
            return (struct ipc_import *)link;
        }
    }
    return NULL;
}

static void close_idle_of(struct partner *partner) {
    for (struct link *link = partner->imports.next; link != &partner->imports; link = link->next)
        if (!((struct ipc_import *)link)->users)
            close_mapping((struct ipc_import *)link);
}

static bool open_mapping(struct ipc_import *import, void *context) {
    char *mapping = NULL;
    driver_enter(context);
    int error = driver.open_handle(&mapping, import->notice.handle, DRIVER_IPC_ENABLE_PEERS);
    driver_leave();
    if (error)
        return false;
    struct gpu_place place;
    gpu_find(mapping, &place);
    import->mapping = mapping;
    import->mapping_id = place.id;
    import->context = context;
    return true;
}

/* The second try is for when our other mappings are in the way: they may be too many, or in another
 * context of the device, of which only one may open a process's handles. */
static bool map_anew(struct ipc_import *import, void *context) {
    struct partner *partner = import->partner;
    if (import->users || partner->refused)
        return false;
    close_mapping(import);
    if (open_mapping(import, context))
        return true;
    close_idle_of(partner);
    if (open_mapping(import, context))
        return true;
    partner->refused = !partner->users;
    return false;
}

char *ipc_map(struct ipc_import *import, uint64_t address, const struct gpu_place *place) {
    if (!(import->context == place->context && is_mapped(import)) &&
        !map_anew(import, place->context))
        return NULL;
    import->users++;
    import->partner->users++;
    return import->mapping + (address - import->notice.base);
}

void ipc_unmap(struct ipc_import *import) {
    import->users--;
    import->partner->users--;
    drop_if_over(import);
}

void ipc_close_idle(void) {
    for (struct partner *partner = partners; partner; partner = partner->next)
        close_idle_of(partner);
}
