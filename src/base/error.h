/* error.h - how inner code reports a failure. It records the cause for the calling thread, returns
 * the class and prints nothing; the entry point hands both to the user's error handler. */
#pragma once

#include "base/compiler.h"

/* ERROR_X stands for the class MPI_ERR_X. */
enum error {
    ERROR_NONE,
    ERROR_BUFFER,
    ERROR_COUNT,
    ERROR_TYPE,
    ERROR_TAG,
    ERROR_COMM,
    ERROR_RANK,
    ERROR_REQUEST,
    ERROR_ROOT,
    ERROR_GROUP,
    ERROR_OP,
    ERROR_TOPOLOGY,
    ERROR_DIMS,
    ERROR_ARG,
    ERROR_UNKNOWN,
    ERROR_TRUNCATE,
    ERROR_OTHER,
    ERROR_INTERN,
    ERROR_PENDING,
    ERROR_IN_STATUS,
    ERROR_ACCESS,
    ERROR_AMODE,
    ERROR_ASSERT,
    ERROR_BAD_FILE,
    ERROR_BASE,
    ERROR_CONVERSION,
    ERROR_DISP,
    ERROR_DUP_DATAREP,
    ERROR_FILE_EXISTS,
    ERROR_FILE_IN_USE,
    ERROR_FILE,
    ERROR_INFO_KEY,
    ERROR_INFO_NOKEY,
    ERROR_INFO_VALUE,
    ERROR_INFO,
    ERROR_IO,
    ERROR_KEYVAL,
    ERROR_LOCKTYPE,
    ERROR_NAME,
    ERROR_NO_MEM,
    ERROR_NOT_SAME,
    ERROR_NO_SPACE,
    ERROR_NO_SUCH_FILE,
    ERROR_PORT,
    ERROR_QUOTA,
    ERROR_READ_ONLY,
    ERROR_RMA_ATTACH,
    ERROR_RMA_CONFLICT,
    ERROR_RMA_RANGE,
    ERROR_RMA_SHARED,
    ERROR_RMA_SYNC,
    ERROR_SERVICE,
    ERROR_SIZE,
    ERROR_SPAWN,
    ERROR_UNSUPPORTED_DATAREP,
    ERROR_UNSUPPORTED_OPERATION,
    ERROR_WIN,
    ERROR_RMA_FLAVOR,
    ERROR_PROC_ABORTED,
    ERROR_VALUE_TOO_LARGE,
    ERROR_SESSION,
    ERROR_ERRHANDLER,
    ERROR_ABI,
    ERROR_CLASS_COUNT
};

/* Records a cause and what the user can do about it, and returns class. Both are phrases in lower
 * case with no full stop; fix must be a literal, or NULL when there is no advice. */
COLD PRINTF_LIKE(3) enum error error_set(enum error class, const char *fix, const char *cause, ...);

/* What this thread recorded last. */
const char *error_cause(void);
const char *error_fix(void);

/* Ends the job for a failure that no call can return, such as a lost peer. */
COLD PRINTF_LIKE(2) _Noreturn void error_fatal(const char *fix, const char *cause, ...);

/* Names the function that reports the recorded cause and ends the job. Without one, error_fatal
 * prints the cause and exits with status 1. */
void error_on_fatal(void (*report)(void));
