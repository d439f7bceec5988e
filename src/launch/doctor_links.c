/* The doctor's look at the network: every pair of hosts connects, and a ring of them is timed. */
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "launch/doctor.h"

#define SLOW_FIX                                                                                   \
    "check the interfaces above, and name faster ones in MUSTER_INTERFACES; or else look for "     \
    "other jobs on these hosts, and at their cables and switch ports (ethtool)"

/* A link is slow if gigabit Ethernet would do much better, or if the best link does. */
#define MOST_MICROSECONDS 1000.0
#define LEAST_MEGABYTES 50.0
#define SLOWER_FACTOR 4.0

struct timing {
    char *name;
    double microseconds, megabytes; /* one way; per second */
    bool by_libfabric;
};

static char *join(const struct words *hosts) {
    char *list = NULL;
    size_t length;
    FILE *stream = open_memstream(&list, &length);
    for (int i = 0; i < hosts->count; i++)
        fprintf(stream, "%s%s", i ? "," : "", hosts->items[i]);
    fclose(stream);
    return list;
}

static void read_timings(FILE *output, const struct words *hosts, struct timing *timings) {
    char line[256], *rest;
    while (fgets(line, sizeof line, output)) {
        if (strncmp(line, "link\t", 5) != 0)
            continue;
        long rank = strtol(line + 5, &rest, 10);
        if (rank < 0 || rank >= hosts->count || timings[rank].name)
            continue;
        struct timing *timing = &timings[rank];
        timing->name = hosts->count == 1 ? memory_format("within %s", hosts->items[0])
                                         : memory_format("%s - %s", hosts->items[rank],
                                                         hosts->items[(rank + 1) % hosts->count]);
        timing->microseconds = strtod(rest, &rest) / 1e3;
        timing->megabytes = strtod(rest, &rest) / 1e6;
        timing->by_libfabric = strtol(rest, NULL, 10);
    }
}

static void judge(const struct timing *timing, const struct timing *best) {
    if (timing->megabytes < LEAST_MEGABYTES)
        finding_add(ADVICE, timing->name, SLOW_FIX, "The bandwidth is below %.0f MB/s.",
                    LEAST_MEGABYTES);
    else if (timing->megabytes * SLOWER_FACTOR < best->megabytes)
        finding_add(ADVICE, timing->name, SLOW_FIX,
                    "The bandwidth is far below that of the best link, %.0f MB/s.",
                    best->megabytes);
    if (timing->microseconds > MOST_MICROSECONDS)
        finding_add(ADVICE, timing->name, SLOW_FIX, "The latency is above %.0f us.",
                    MOST_MICROSECONDS);
    else if (timing->microseconds > best->microseconds * SLOWER_FACTOR)
        finding_add(ADVICE, timing->name, SLOW_FIX,
                    "The latency is far above that of the best link, %.1f us.", best->microseconds);
}

void doctor_examine_links(const struct words *hosts) {
    char *list = join(hosts);
    FILE *output = trial_finish(trial_start(list, hosts->count == 1 ? "2" : "1", "links"),
                                "messages between ranks");
    free(list);
    if (!output)
        return;
    struct timing *timings = memory_zeroed((size_t)hosts->count + 1, sizeof *timings);
    read_timings(output, hosts, timings);
    fclose(output);
    struct timing best = timings[0];
    int width = (int)strlen("Link");
    for (const struct timing *timing = timings; timing->name; timing++) {
        width = (int)max64(width, (int64_t)strlen(timing->name));
        if (timing->microseconds < best.microseconds)
            best.microseconds = timing->microseconds;
        if (timing->megabytes > best.megabytes)
            best.megabytes = timing->megabytes;
    }
    printf("\n%-*s  %13s %15s\n", width, "Link", "Latency", "Bandwidth");
    for (struct timing *timing = timings; timing->name; timing++) {
        printf("%-*s  %10.2f us %10.1f MB/s%s\n", width, timing->name, timing->microseconds,
               timing->megabytes, timing->by_libfabric ? "  through libfabric" : "");
        if (hosts->count > 1)
            judge(timing, &best);
        free(timing->name);
    }
    free(timings);
}
