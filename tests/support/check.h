/* check.h - assertions for the self-checking MPI programs. A failed one says where, on which rank
 * and in which case, and ends the process, which ends the job. */
#pragma once

#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

#define CHECK(condition) check_true(!!(condition), __FILE__, __LINE__, #condition)
#define CHECK_EQUAL(actual, expected)                                                              \
    check_equal((long long)(actual), (long long)(expected), __FILE__, __LINE__, #actual)
#define CHECK_TEXT(actual, expected) check_text(actual, expected, __FILE__, __LINE__, #actual)
/* The call must return an error of this class; its object needs MPI_ERRORS_RETURN. */
#define CHECK_ERROR(call, expected) CHECK_EQUAL(check_class_of(call), expected)

/* This process in MPI_COMM_WORLD, once check_start has run. */
static int world_rank, world_size;

static _Thread_local char check_case_name[200];

/* Names the case under way, for the report of a failure. */
__attribute__((format(printf, 1, 2))) static inline void check_case(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(check_case_name, sizeof check_case_name, format, arguments);
    va_end(arguments);
}

__attribute__((format(printf, 3, 4), noreturn)) static inline void
check_fail(const char *file, int line, const char *format, ...) {
    char problem[1000];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s:%d: rank %d of %d: %s%s%s\n", file, line, world_rank, world_size, problem,
            *check_case_name ? ", in case: " : "", check_case_name);
    _Exit(1);
}

static inline void check_true(int holds, const char *file, int line, const char *text) {
    if (!holds)
        check_fail(file, line, "not true: %s", text);
}

static inline void check_equal(long long actual, long long expected, const char *file, int line,
                               const char *text) {
    if (actual != expected)
        check_fail(file, line, "%s is %lld, not %lld", text, actual, expected);
}

static inline void check_text(const char *actual, const char *expected, const char *file, int line,
                              const char *text) {
    if (strcmp(actual, expected) != 0)
        check_fail(file, line, "%s is \"%s\", not \"%s\"", text, actual, expected);
}

static inline int check_class_of(int code) {
    int error_class = code;
    MPI_Error_class(code, &error_class);
    return error_class;
}

/* Zeroed memory for count items, to be released with free. */
static inline void *check_allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    CHECK(memory);
    return memory;
}

/* Initialises MPI at the given thread level, which must be granted. */
static inline void check_start_threads(int level) {
    int provided = 0;
    MPI_Init_thread(NULL, NULL, level, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);
    CHECK(provided >= level);
    /* Ranks that each ran as a job of one would pass most tests. */
    const char *launched = getenv("CHECK_RANKS");
    if (launched)
        CHECK_EQUAL(world_size, strtol(launched, NULL, 10));
}

static inline void check_start(void) {
    check_start_threads(MPI_THREAD_SINGLE);
}

/* Finalises MPI and gives main's result. */
static inline int check_finish(void) {
    CHECK_EQUAL(MPI_Finalize(), MPI_SUCCESS);
    return 0;
}

/* Gives main's result for a test that this machine cannot run. Every rank must call it. */
static inline int check_skip(const char *reason) {
    printf("SKIPPED: %s\n", reason);
    return check_finish();
}
