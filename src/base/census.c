#include "base/census.h"

#include <dirent.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/kernel_file.h"
#include "base/thread.h"

enum { TEXT_SIZE = 8192 };

static bool read_text(const char *folder, const char *name, char text[TEXT_SIZE]) {
    snprintf(text, TEXT_SIZE, "/proc/%s/%s", folder, name);
    return kernel_file_read(text, text, TEXT_SIZE);
}

static int64_t field(const char *status, const char *label) {
    const char *line = strstr(status, label);
    return line ? strtoll(line + strlen(label), NULL, 10) : -1;
}

/* The file holds the number of the system call, then its arguments. */
static bool is_parked(const char *folder) {
    char text[TEXT_SIZE], *rest = text;
    uint64_t number, address, operation, value, limit;
    if (!read_text(folder, "syscall", text))
        return false;
    uint64_t *words[] = {&number, &address, &operation, &value, &limit};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        *words[i] = strtoull(rest, &rest, 0);
    operation &= (uint32_t)FUTEX_CMD_MASK;
    return number == SYS_futex && !limit &&
           (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET);
}

/* Returns whether the thread is one of the program's, and not parked. */
static bool count_thread(const char *name, struct census *census) {
    static const char own_name[] = "Name:\t" THREAD_NAME "\n";
    char folder[32], status[TEXT_SIZE];
    snprintf(folder, sizeof folder, "self/task/%.16s", name);
    if (!read_text(folder, "status", status))
        return true;
    if (strncmp(status, own_name, strlen(own_name)) == 0)
        return false;
    if (!is_parked(folder))
        return true;
    census->parked++;
    census->switches += (uint64_t)field(status, "\nvoluntary_ctxt_switches:");
    return false;
}

bool census_take(int most_unparked, struct census *census) {
    char status[TEXT_SIZE];
    if (!read_text("thread-self", "status", status))
        return false;
    *census = (struct census){.is_traced = field(status, "\nTracerPid:") > 0};
    if (field(status, "\nThreads:") == 1)
        return true;
    DIR *threads = opendir("/proc/self/task");
    if (!threads)
        return false;
    int64_t self = field(status, "\nPid:");
    for (const struct dirent *entry; most_unparked >= 0 && (entry = readdir(threads));)
        if (entry->d_name[0] != '.' && strtol(entry->d_name, NULL, 10) != self)
            most_unparked -= count_thread(entry->d_name, census);
    closedir(threads);
    return most_unparked >= 0;
}
