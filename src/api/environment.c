#include "api/environment.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/lock.h"
#include "boot/boot.h"
#include "comm/environment.h"
#include "comm/spawn.h"
#include "msg/msg.h"
#include "tool/watch.h"

static int thread_level_provided;
static pthread_t main_thread;

/* Predefined handles are valid from the moment that the library is loaded. */
__attribute__((constructor)) static void load(void) {
    datatype_start();
    op_start();
    group_start();
    msg_prepare();
    comm_start();
    handles_start();
    attribute_predefine(KEYVAL_IO, MPI_ANY_SOURCE);
    attribute_predefine(KEYVAL_HOST, MPI_PROC_NULL);
    attribute_predefine(KEYVAL_LASTUSEDCODE, MPI_ERR_LASTCODE);
}

enum error check_thread_level(const char *name, int level) {
    if (level == MPI_THREAD_SINGLE || level == MPI_THREAD_FUNNELED ||
        level == MPI_THREAD_SERIALIZED || level == MPI_THREAD_MULTIPLE)
        return ERROR_NONE;
    return reject_constant(name, level,
                           "MPI_THREAD_SINGLE, MPI_THREAD_FUNNELED, MPI_THREAD_SERIALIZED or "
                           "MPI_THREAD_MULTIPLE");
}

enum error start_world(int thread_level) {
    if (thread_level == MPI_THREAD_MULTIPLE)
        lock_enable();
    enum error error = world_start();
    if (error)
        return error;
    thread_level_provided = thread_level;
    main_thread = pthread_self();
    handles_show_world(true);
    /* The standard orders the levels, though not every ABI numbers them from 0 to 3. */
    environment_set_thread_level((thread_level > MPI_THREAD_SINGLE) +
                                 (thread_level > MPI_THREAD_FUNNELED) +
                                 (thread_level > MPI_THREAD_SERIALIZED));
    watch_start();
    return spawn_meet_parent();
}

enum error stop_world(void) {
    enum error error = world_stop(watch_stop);
    if (!error)
        handles_show_world(false);
    return error;
}

int provided_thread_level(void) {
    return thread_level_provided;
}

bool is_main_thread(void) {
    return pthread_equal(main_thread, pthread_self());
}

int exit_status_for(int code) {
    int status = code & UINT8_MAX;
    return code && !status ? 1 : status;
}

int abort_job(int code) {
    char detail[48];
    snprintf(detail, sizeof detail, " with error code %d", code);
    boot_abort(exit_status_for(code), "MPI_Abort was called", detail, NULL, NULL);
}

int give_processor_name(char *name) {
    struct utsname system;
    uname(&system);
    return give_text(name, MPI_MAX_PROCESSOR_NAME, system.nodename);
}

double clock_resolution(void) {
    struct timespec resolution;
    clock_getres(CLOCK_MONOTONIC, &resolution);
    return (double)resolution.tv_sec + (double)resolution.tv_nsec / SECONDS;
}

enum error allocate_memory(int64_t size, struct info *hints, void *result) {
    const char *hint = info_find(hints, "mpi_minimum_memory_alignment");
    size_t alignment = hint ? strtoull(hint, NULL, 10) : CACHE_LINE;
    if (!alignment || (alignment & (alignment - 1)))
        return error_set(ERROR_INFO_VALUE, "pass a power of two",
                         "mpi_minimum_memory_alignment is \"%s\"", hint);
    if (posix_memalign(result, alignment < CACHE_LINE ? CACHE_LINE : alignment, size))
        return error_set(ERROR_NO_MEM, "ask for less, or raise the process's memory limit",
                         "size is %" PRId64 ", and so many bytes are not available", size);
    return ERROR_NONE;
}
