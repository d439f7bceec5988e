#include "gpu/lane.h"

#include <pthread.h>

#include "base/memory.h"
#include "gpu/driver.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct lane *lanes;

static struct lane *create(void *context, unsigned long long id) {
    struct lane *lane = memory_allocate(sizeof *lane);
    *lane = (struct lane){.context = context, .context_id = id, .next = lanes};
    driver_enter(context);
    for (int queue = 0; queue < GPU_QUEUES; queue++)
        driver_check(driver.create_stream(&lane->streams[queue], DRIVER_STREAM_NON_BLOCKING),
                     "create a stream");
    driver_leave();
    return lanes = lane;
}

struct lane *lane_of(void *context) {
    unsigned long long id = 0;
    if (driver.context_id)
        driver_check(driver.context_id(context, &id), "identify the context of a buffer");
    pthread_mutex_lock(&mutex);
    struct lane *lane = lanes;
    while (lane && (lane->context != context || lane->context_id != id))
        lane = lane->next;
    if (!lane)
        lane = create(context, id);
    pthread_mutex_unlock(&mutex);
    return lane;
}

void *lane_take_spare(struct spare **list) {
    pthread_mutex_lock(&mutex);
    struct spare *spare = *list;
    if (spare)
        *list = spare->next;
    pthread_mutex_unlock(&mutex);
    return spare;
}

void lane_give_spare(struct spare **list, void *object) {
    pthread_mutex_lock(&mutex);
    ((struct spare *)object)->next = *list;
    *list = object;
    pthread_mutex_unlock(&mutex);
}

void *lane_take_room(struct lane *lane) {
    void *room = lane_take_spare(&lane->rooms);
    if (room)
        return room;
    driver_enter(lane->context);
    driver_check(
        driver.allocate_pinned(&room, GPU_ROOM, DRIVER_PINNED_PORTABLE | DRIVER_PINNED_MAPPED),
        "allocate pinned memory for staging");
    driver_leave();
    return room;
}

void *lane_compile(struct lane *lane, struct kernel *kernel, const char *source, const char *name) {
    pthread_mutex_lock(&mutex);
    if (!kernel->tried) {
        void *module = NULL;
        driver_enter(lane->context);
        if (driver.load_module(&module, source) ||
            driver.get_function(&kernel->function, module, name))
            kernel->function = NULL;
        driver_leave();
        kernel->tried = true;
    }
    pthread_mutex_unlock(&mutex);
    return kernel->function;
}
