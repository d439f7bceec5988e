/* environment.h - loading, starting and aborting, and what a process can ask about its setting. */
#pragma once

#include "api/arguments.h"

#define LIBRARY_VERSION "Muster " MUSTER_VERSION " (" ABI_TITLE " ABI)"
#define INFO_LIMITS ((struct info_limits){MPI_MAX_INFO_KEY, MPI_MAX_INFO_VAL})

static inline enum error check_info_key(const char *name, const char *key) {
    return check_pointer(name, key) ? ERROR_INFO_KEY : ERROR_NONE;
}

static inline enum error check_info_value(const char *name, const char *value) {
    return check_pointer(name, value) ? ERROR_INFO_VALUE : ERROR_NONE;
}

enum error check_thread_level(const char *name, int level);

/* Every thread level is provided as it is asked for. */
enum error start_world(int thread_level);
enum error stop_world(void);
int provided_thread_level(void);
bool is_main_thread(void);

/* The exit status that stands for an error code: its low byte, but never 0 for a failure. */
int exit_status_for(int code);
_Noreturn int abort_job(int code);

/* Returns the length of the name. */
int give_processor_name(char *name);

/* In seconds. */
double clock_resolution(void);

/* result points to a void *. The memory is released with free. */
enum error allocate_memory(int64_t size, struct info *hints, void *result);
