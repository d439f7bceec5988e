/* footprint.h - the memory that this process has to itself. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Anonymous pages and page tables; 0 if the kernel does not say. */
static inline long private_kibibytes(void) {
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    long total = 0;
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "RssAnon:", 8) == 0 || strncmp(line, "VmPTE:", 6) == 0)
            total += strtol(line + strcspn(line, "\t"), NULL, 10);
    if (status)
        fclose(status);
    return total;
}
