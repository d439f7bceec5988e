/* Device addresses come from a range that nobody may touch. The bytes of each allocation are in a
 * file of its own, mapped elsewhere, which another process opens through /proc. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "double.h"

#define RANGE ((size_t)8 << 30)

enum { ALIGNMENT = 512, RUBBISH = 0xdb };

_Static_assert(sizeof(struct identity) <= sizeof(struct driver_handle), "a handle has room");

static struct allocation *on_device, *pinned; /* the first in order of address */
static unsigned long long ids;
static long opens;

static struct allocation *search(struct allocation *list, const char *address, size_t length) {
    for (; list; list = list->next) {
        size_t offset = (uintptr_t)address - (uintptr_t)list->base;
        if (offset < list->size && length <= list->size - offset)
            return list;
    }
    return NULL;
}

struct allocation *allocation_of(const void *address, size_t length) {
    struct allocation *found = search(on_device, address, length);
    return found ? found : search(pinned, address, length);
}

static void *map(size_t size, int protection, int flags, int file) {
    void *memory = mmap(NULL, size, protection, flags, file, 0);
    if (memory == MAP_FAILED)
        misuse("it has run out of memory");
    return memory;
}

static struct allocation *insert(struct allocation **place, struct allocation value) {
    struct allocation *allocation = malloc(sizeof *allocation);
    value.id = ++ids;
    value.context = current();
    value.next = *place;
    *allocation = value;
    return *place = allocation;
}

/* At the lowest address that is free. */
static struct allocation *add(enum kind kind, size_t size, int file) {
    static char *range;
    if (!range)
        range = map(RANGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    char *base = range;
    struct allocation **place = &on_device;
    for (; *place && (*place)->base < base + size; place = &(*place)->next)
        base = (*place)->base + ((*place)->size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    char *bytes = map(size, PROT_READ | PROT_WRITE, MAP_SHARED, file);
    return insert(place, (struct allocation){base, bytes, size, kind, .file = file});
}

static void discard(struct allocation *allocation) {
    struct allocation **place = allocation->kind == PINNED ? &pinned : &on_device;
    while (*place != allocation)
        place = &(*place)->next;
    *place = allocation->next;
    munmap(allocation->bytes, allocation->size);
    if (allocation->kind != PINNED)
        close(allocation->file);
    free(allocation);
}

static void discard_all(struct allocation *list, const struct context *context) {
    for (struct allocation *next; list; list = next) {
        next = list->next;
        if (list->context == context)
            discard(list);
    }
}

void free_memory_of(const struct context *context) {
    discard_all(on_device, context);
    discard_all(pinned, context);
}

static int allocate(enum kind kind, void **memory, size_t size) {
    if (!size)
        return DRIVER_INVALID_VALUE;
    int file = memfd_create("device", MFD_CLOEXEC);
    if (file < 0 || ftruncate(file, (off_t)size) != 0)
        return OUT_OF_MEMORY;
    struct allocation *allocation = add(kind, size, file);
    memset(allocation->bytes, RUBBISH, size);
    *memory = allocation->base;
    return 0;
}

int cuMemAlloc_v2(void **memory, size_t size) {
    ENTER(true);
    return allocate(PLAIN, memory, size);
}

int cuMemAllocManaged(void **memory, size_t size, unsigned flags) {
    ENTER(true);
    return flags == DRIVER_ATTACH_GLOBAL ? allocate(MANAGED, memory, size) : DRIVER_INVALID_VALUE;
}

int cuMemAllocAsync(void **memory, size_t size, void *stream) {
    ENTER(true);
    return stream ? NOT_SUPPORTED : allocate(POOLED, memory, size);
}

int cuMemHostAlloc(void **memory, size_t size, unsigned flags) {
    ENTER(true);
    if (flags != (DRIVER_PINNED_PORTABLE | DRIVER_PINNED_MAPPED))
        return NOT_SUPPORTED;
    *memory = map(size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    insert(&pinned, (struct allocation){*memory, *memory, size, .kind = PINNED});
    return 0;
}

static int release(void *base, bool is_pinned, bool is_imported) {
    struct allocation *allocation = allocation_of(base, 1);
    if (!allocation || allocation->base != base || (allocation->kind == PINNED) != is_pinned ||
        (allocation->kind == IMPORTED) != is_imported)
        return DRIVER_INVALID_VALUE;
    if (is_imported && allocation->context != current())
        return INVALID_CONTEXT;
    if (is_imported && --allocation->references)
        return 0;
    if (is_in_use(allocation))
        misuse("memory is given up while a copy is using it");
    discard(allocation);
    return 0;
}

int cuMemFree_v2(void *memory) {
    ENTER(true);
    return release(memory, false, false);
}

int cuMemFreeHost(void *memory) {
    ENTER(true);
    return release(memory, true, false);
}

#define GIVE(type, value) (*(type *)result = (type)(value), true)

/* Flags are written as one byte, and pooled memory has no context. */
static bool give_attribute(const struct allocation *found, int attribute, void *result) {
    switch (attribute) {
    case POINTER_CONTEXT:
        return GIVE(void *, found->kind == POOLED ? NULL : found->context);
    case POINTER_MEMORY_TYPE:
        return GIVE(unsigned, !found->base            ? 0
                              : found->kind == PINNED ? DRIVER_MEMORY_HOST
                                                      : DRIVER_MEMORY_DEVICE);
    case POINTER_SYNC_MEMOPS:
        return GIVE(bool, found->synchronous);
    case POINTER_BUFFER_ID:
        return GIVE(unsigned long long, found->id);
    case POINTER_IS_MANAGED:
        return GIVE(bool, found->kind == MANAGED);
    case POINTER_DEVICE_ORDINAL:
        return GIVE(int, found->context ? found->context->device : -2);
    case POINTER_IS_IPC_CAPABLE:
        return GIVE(bool, found->base && found->kind == PLAIN);
    case POINTER_RANGE_START:
        return !found->base || GIVE(void *, found->base);
    case POINTER_RANGE_SIZE:
        return !found->base || GIVE(size_t, found->size);
    default:
        return false;
    }
}

/* The manual leaves these cases open. */
static bool is_refused(const struct allocation *found, int attribute) {
    return (attribute == POINTER_SYNC_MEMOPS && found->kind == POOLED) ||
           (attribute == POINTER_RANGE_START && !current());
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the driver's own type */
int cuPointerGetAttributes(unsigned count, int *attributes, void **values, const void *address) {
    static const struct allocation none;
    ENTER(false);
    const struct allocation *found = allocation_of(address, 1);
    for (unsigned i = 0; i < count; i++)
        if ((found && is_refused(found, attributes[i])) ||
            !give_attribute(found ? found : &none, attributes[i], values[i]))
            return DRIVER_INVALID_VALUE;
    return 0;
}

int cuPointerSetAttribute(const void *value, int attribute, const void *address) {
    ENTER(true);
    struct allocation *found = allocation_of(address, 1);
    if (!found || attribute != POINTER_SYNC_MEMOPS)
        return DRIVER_INVALID_VALUE;
    if (found->kind == POOLED)
        return NOT_SUPPORTED;
    found->synchronous = *(const unsigned *)value;
    return 0;
}

static unsigned long inode_of(int file) {
    struct stat facts;
    return fstat(file, &facts) == 0 ? facts.st_ino : 0;
}

/* As in the real driver, an address within the allocation gives the handle of its base. */
int cuIpcGetMemHandle(struct driver_handle *handle, const void *base) {
    ENTER(true);
    const struct allocation *found = allocation_of(base, 1);
    if (!found || found->kind != PLAIN)
        return DRIVER_INVALID_VALUE;
    if (found->context != current())
        return INVALID_CONTEXT;
    *handle = (struct driver_handle){0};
    memcpy(handle,
           &(struct identity){getpid(), found->file, found->id, found->base, found->size,
                              inode_of(found->file)},
           sizeof(struct identity));
    return 0;
}

static int open_anew(char **base, const struct identity *wanted) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", wanted->process, wanted->file);
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0 || inode_of(file) != wanted->inode)
        misuse("a handle is opened after its memory was freed");
    struct allocation *import = add(IMPORTED, wanted->size, file);
    import->identity = *wanted;
    import->references = 1;
    *base = import->base;
    opens++;
    return 0;
}

int cuIpcOpenMemHandle_v2(char **base, struct driver_handle handle, unsigned flags) {
    ENTER(true);
    struct identity wanted;
    memcpy(&wanted, &handle, sizeof wanted);
    if (flags != DRIVER_IPC_ENABLE_PEERS)
        return DRIVER_INVALID_VALUE;
    if (wanted.process == getpid())
        return INVALID_CONTEXT;
    for (struct allocation *other = on_device; other; other = other->next) {
        const struct identity *known = &other->identity;
        if (known->process != wanted.process || other->context != current())
            continue;
        if (known->id == wanted.id) {
            other->references++;
            *base = other->base;
            return 0;
        }
        if (known->base < wanted.base + wanted.size && wanted.base < known->base + known->size)
            return ALREADY_MAPPED;
    }
    return open_anew(base, &wanted);
}

int cuIpcCloseMemHandle(void *base) {
    ENTER(true);
    return release(base, false, true);
}

long double_opens(void) {
    return opens;
}

long double_mappings(void) {
    long count = 0;
    for (const struct allocation *each = on_device; each; each = each->next)
        count += each->kind == IMPORTED;
    return count;
}
