#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static _Thread_local char last_cause[512];
static _Thread_local const char *last_fix;
static void (*report_fatal)(void);

static void record(const char *fix, const char *cause, va_list arguments) {
    char text[sizeof last_cause]; /* an argument may be the previous cause */
    vsnprintf(text, sizeof text, cause, arguments);
    snprintf(last_cause, sizeof last_cause, "%s", text);
    last_fix = fix;
}

enum error error_set(enum error class, const char *fix, const char *cause, ...) {
    va_list arguments;
    va_start(arguments, cause);
    record(fix, cause, arguments);
    va_end(arguments);
    return class;
}

const char *error_cause(void) {
    return last_cause;
}

const char *error_fix(void) {
    return last_fix;
}

void error_fatal(const char *fix, const char *cause, ...) {
    va_list arguments;
    va_start(arguments, cause);
    record(fix, cause, arguments);
    va_end(arguments);
    if (report_fatal)
        report_fatal();
    fprintf(stderr, "muster: %s.\n", last_cause);
    if (last_fix)
        fprintf(stderr, "  To fix: %s.\n", last_fix);
    _exit(1);
}

void error_on_fatal(void (*report)(void)) {
    report_fatal = report;
}
