#include "job/report.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define COPY(field, text) snprintf(field, sizeof(field), "%s", (text) ? (text) : "")
#define BOUNDED(field) (int)sizeof(field), (field)

void report_fill(struct report *report, int status, const char *what, const char *detail,
                 const char *cause, const char *fix) {
    *report = (struct report){.status = status && !(status & 255) ? 1 : status & 255};
    COPY(report->what, what);
    COPY(report->detail, detail);
    COPY(report->cause, cause);
    COPY(report->fix, fix);
}

int report_format(const struct report *report, const char *place, char text[REPORT_TEXT_SIZE]) {
    int length = snprintf(text, REPORT_TEXT_SIZE, "muster: %.*s%.320s%.*s.\n",
                          BOUNDED(report->what), place, BOUNDED(report->detail));
    if (report->cause[0])
        length += snprintf(text + length, (size_t)(REPORT_TEXT_SIZE - length), "  Cause: %.*s.\n",
                           BOUNDED(report->cause));
    if (report->fix[0])
        length += snprintf(text + length, (size_t)(REPORT_TEXT_SIZE - length), "  To fix: %.*s.\n",
                           BOUNDED(report->fix));
    return length;
}

void report_print(const struct report *report, const char *place) {
    char text[REPORT_TEXT_SIZE];
    int length = report_format(report, place, text);
    (void)!TEMP_FAILURE_RETRY(write(STDERR_FILENO, text, (size_t)length));
}
