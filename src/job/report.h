/* report.h - why a job failed, as plain bytes that can travel from a rank up to mpiexec. */
#pragma once

#include <stdint.h>

struct report {
    int32_t status; /* the job's exit status */
    /* Phrases with no full stop. All but what may be empty. */
    char what[512], detail[128], cause[1024], fix[384];
};

enum { REPORT_TEXT_SIZE = sizeof(struct report) + 512 };

/* Any text may be NULL; what is too long is cut. A status that is not 0 never becomes 0. */
void report_fill(struct report *report, int status, const char *what, const char *detail,
                 const char *cause, const char *fix);

/* Writes the message that the user sees, and returns its length:
 *     muster: <what><place><detail>.
 *       Cause: <cause>.
 *       To fix: <fix>.
 * The report may come from another process: its texts need not be terminated. */
int report_format(const struct report *report, const char *place, char text[REPORT_TEXT_SIZE]);

/* Writes that message to standard error, in one piece. */
void report_print(const struct report *report, const char *place);
