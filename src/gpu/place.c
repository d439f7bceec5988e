#include "gpu/place.h"

#include <sched.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "gpu/driver.h"

#define FIRST_PATIENCE (50 * MILLISECONDS)
#define USUAL_PATIENCE (200 * MICROSECONDS)

enum { KNOWN_DEVICES = 64 };

/* For memory that belongs to no context, such as that of cuMemAllocAsync. */
static void *primary_context(int ordinal) {
    static void *_Atomic contexts[KNOWN_DEVICES];
    bool is_kept = (unsigned)ordinal < KNOWN_DEVICES;
    void *context = is_kept ? contexts[ordinal] : NULL;
    if (context)
        return context;
    int device = 0;
    driver_check(driver.get_device(&device, ordinal), "find the device of a buffer");
    driver_check(driver.retain_primary(&context, device), "use the device of a buffer");
    if (is_kept)
        contexts[ordinal] = context;
    return context;
}

/* The manual does not promise these for every kind of memory, or to a thread without a context. One
 * that stays 0 costs only speed. */
static void describe(const void *address, struct gpu_place *place) {
    unsigned exportable = 0, synchronous = 0;
    int attributes[] = {POINTER_IS_IPC_CAPABLE, POINTER_SYNC_MEMOPS, POINTER_RANGE_START,
                        POINTER_RANGE_SIZE, POINTER_BUFFER_ID};
    void *values[] = {&exportable, &synchronous, &place->base, &place->size, &place->id};
    if (driver.get_attributes(COUNT_OF(attributes), attributes, values, address)) {
        driver_enter(place->context);
        for (size_t i = 0; i < COUNT_OF(attributes); i++)
            driver.get_attributes(1, &attributes[i], &values[i], address);
        driver_leave();
    }
    place->exportable = exportable && !place->managed && place->base && place->size && place->id;
    place->synchronous = synchronous;
}

/* The query fails when the program has not initialised the driver, or has no device. */
bool gpu_find(const void *address, struct gpu_place *place) {
    unsigned type = 0, managed = 0;
    *place = (struct gpu_place){0};
    int attributes[] = {POINTER_MEMORY_TYPE, POINTER_IS_MANAGED, POINTER_CONTEXT,
                        POINTER_DEVICE_ORDINAL};
    void *values[] = {&type, &managed, &place->context, &place->device};
    if (driver.get_attributes(COUNT_OF(attributes), attributes, values, address) ||
        (type != DRIVER_MEMORY_DEVICE && !managed))
        return false;
    place->managed = managed;
    if (!place->context)
        place->context = primary_context(place->device);
    describe(address, place);
    return true;
}

/* For pooled and mapped memory, which have no such attribute of their own. False if the current
 * context was so already, or cannot be. */
static bool make_context_synchronous(void) {
    unsigned flags = 0;
    return driver.set_flags && !driver.get_flags(&flags) && !(flags & DRIVER_CONTEXT_SYNC_MEMOPS) &&
           !driver.set_flags((flags & ~DRIVER_CONTEXT_MAP_HOST) | DRIVER_CONTEXT_SYNC_MEMOPS);
}

/* cudaMemcpy and cudaMemset may return before their data has landed, and our streams do not wait
 * for the default one. So we ask the driver to finish such calls on this allocation from now on,
 * and let those under way end. The wait has a limit, since a kernel there may be waiting for us. */
static void settle(const struct gpu_place *place, const void *address) {
    driver_enter(place->context);
    bool is_new = !driver.set_attribute(&(unsigned){1}, POINTER_SYNC_MEMOPS, address) ||
                  make_context_synchronous();
    int64_t limit = clock_now() + (is_new ? FIRST_PATIENCE : USUAL_PATIENCE);
    while (driver.query_stream(DRIVER_DEFAULT_STREAM) == DRIVER_NOT_READY && clock_now() < limit)
        sched_yield();
    driver_leave();
}

bool gpu_holds(const void *address) {
    struct gpu_place place;
    if (!gpu_is_loaded() || !gpu_find(address, &place))
        return false;
    if (!place.synchronous)
        settle(&place, address);
    return true;
}
