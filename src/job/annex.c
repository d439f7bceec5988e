#include "job/annex.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "base/inject.h"
#include "base/kernel_file.h"
#include "base/numbers.h"
#include "job/process.h"

enum { HUGE_PAGE = 2 << 20 };

bool annex_could_fit(int64_t size) {
    struct sysinfo host;
    return size <= HUGE_PAGE || sysinfo(&host) != 0 ||
           (uint64_t)size / host.mem_unit <= host.totalram + host.totalswap;
}

/* Such a kernel answers the first touch of a page that it cannot account for with SIGBUS. */
static bool overcommit_is_strict(void) {
    static char mode[2];
    if (!*mode && !kernel_file_read("/proc/sys/vm/overcommit_memory", mode, sizeof mode))
        *mode = '0';
    return *mode == '2';
}

/* Unlike ftruncate, fallocate never shrinks a file that another rank has just grown. */
static bool grow_file(struct segment *segment, int file, struct annex *annex) {
    annex->offset = round_up((int64_t)segment->size, HUGE_PAGE) +
                    atomic_fetch_add(&segment->annexed, annex->size);
    int64_t end = annex->offset + annex->size;
    int64_t reserved = overcommit_is_strict() ? annex->size : 1;
    return file >= 0 && segment_file_may_hold((uint64_t)end) &&
           TEMP_FAILURE_RETRY(fallocate(file, 0, end - reserved, reserved)) == 0;
}

/* Free address space with this alignment, or NULL when any will do. */
static void *find_aligned(int64_t size, int64_t alignment) {
    if (alignment <= getpagesize())
        return NULL;
    char *room =
        mmap(NULL, (size_t)(size + alignment), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return room;
    int64_t skipped = round_up((intptr_t)room, alignment) - (intptr_t)room;
    if (skipped)
        munmap(room, (size_t)skipped);
    munmap(room + skipped + size, (size_t)(alignment - skipped));
    return room + skipped;
}

static void *map(const struct annex *annex, int file, int64_t alignment) {
    void *place = find_aligned(annex->size, alignment);
    if (place == MAP_FAILED || inject_no_memory())
        return NULL;
    void *memory = annex->system_v_id >= 0
                       ? shmat(annex->system_v_id, place, place ? SHM_REMAP : 0)
                       : mmap(place, (size_t)annex->size, PROT_READ | PROT_WRITE,
                              MAP_SHARED | (place ? MAP_FIXED : 0), file, annex->offset);
    if (memory == MAP_FAILED && place)
        munmap(place, (size_t)annex->size);
    return memory == MAP_FAILED ? NULL : memory;
}

void *annex_create(struct segment *segment, int file, int64_t size, int64_t alignment,
                   struct annex *annex) {
    *annex = (struct annex){.size = round_up(size, getpagesize()), .system_v_id = -1};
    if (grow_file(segment, file, annex))
        return map(annex, file, alignment);
    annex->system_v_id = shmget(IPC_PRIVATE, (size_t)annex->size, IPC_CREAT | 0600);
    if (annex->system_v_id < 0)
        return NULL;
    annex->namespace = process_namespace("ipc");
    void *memory = map(annex, file, alignment);
    shmctl(annex->system_v_id, IPC_RMID, NULL);
    return memory;
}

void *annex_map(const struct annex *annex, int file, int64_t alignment) {
    if (annex->system_v_id < 0 || annex->namespace == process_namespace("ipc"))
        return map(annex, file, alignment);
    errno = EXDEV;
    return NULL;
}

void annex_unmap(const struct annex *annex, void *memory, bool discard) {
    if (discard)
        madvise(memory, (size_t)annex->size, MADV_REMOVE);
    munmap(memory, (size_t)annex->size);
}
