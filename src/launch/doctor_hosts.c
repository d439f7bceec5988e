/* The doctor's look at each host. Each has a job of its own, so that one run finds every bad host.
 */
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "launch/doctor.h"

#define ROW "%-*s  %-8s %-14s %-11s %s\n"
#define LIMITS_FILE                                                                                \
    "in /etc/security/limits.conf there; under a scheduler, raise its daemon's limit"

enum {
    TRIALS_AT_ONCE = 32,
    FILES_PER_PEER = 2, /* when both sides dial */
    SPARE_FILES = 256,
    LEAST_LOCKED_BYTES = 1 << 30,
};

struct facts {
    char version[32], interfaces[1024];
    int64_t locked_bytes, open_files, has_rdma, megabits;
};

static bool read_facts(FILE *output, struct facts *facts) {
    char line[2048];
    int64_t *numbers[] = {&facts->locked_bytes, &facts->open_files, &facts->has_rdma,
                          &facts->megabits};
    while (fgets(line, sizeof line, output)) {
        char *rest = line;
        if (strcmp(strsep(&rest, "\t"), "host") != 0 || !rest)
            continue;
        snprintf(facts->version, sizeof facts->version, "%s", strsep(&rest, "\t"));
        for (size_t i = 0; rest && i < COUNT_OF(numbers); i++)
            *numbers[i] = strtoll(strsep(&rest, "\t"), NULL, 10);
        if (rest)
            snprintf(facts->interfaces, sizeof facts->interfaces, "%s", strsep(&rest, "\n"));
        return true;
    }
    return false;
}

static const char *limit_text(int64_t limit, int64_t unit, const char *suffix,
                              char text[static 32]) {
    snprintf(text, 32, "%" PRId64 "%s", limit / unit, suffix);
    return limit == INT64_MAX ? "unlimited" : text;
}

static void judge(const char *host, const struct facts *facts, int ranks, bool has_peers) {
    int64_t files = SPARE_FILES + FILES_PER_PEER * (int64_t)ranks;
    if (strcmp(facts->version, MUSTER_VERSION) != 0)
        finding_add(PROBLEM, host, "install the same version on every host",
                    "Muster is %s there, but " MUSTER_VERSION " here.", facts->version);
    if (facts->open_files < files)
        finding_add(PROBLEM, host, "raise the hard limit \"nofile\" " LIMITS_FILE,
                    "A process may open %" PRId64 " files, but a job of %d ranks may need %" PRId64
                    ".",
                    facts->open_files, ranks, files);
    if (facts->locked_bytes < LEAST_LOCKED_BYTES && has_peers)
        finding_add(
            facts->has_rdma ? PROBLEM : ADVICE, host, "set \"memlock\" to unlimited " LIMITS_FILE,
            "A process may lock only %" PRId64 " KiB of memory. %s", facts->locked_bytes >> 10,
            facts->has_rdma ? "The host's RDMA card needs more."
                            : "TCP needs none, but RDMA cards and GPUs would need more.");
}

static void compare_speeds(const struct words *hosts, const struct facts *facts) {
    int64_t fastest = 0;
    for (int i = 0; i < hosts->count; i++)
        fastest = max64(fastest, facts[i].megabits);
    for (int i = 0; i < hosts->count; i++)
        if (facts[i].megabits < fastest)
            finding_add(ADVICE, hosts->items[i],
                        "see whether a faster interface is down there, or is left out by "
                        "MUSTER_INTERFACES or MUSTER_EXCLUDE_INTERFACES",
                        "The best interface is rated at %" PRId64 " Mbit/s, but another host's at "
                        "%" PRId64 ".",
                        facts[i].megabits, fastest);
}

static bool learn(struct trial trial, const char *host, struct facts *facts) {
    FILE *output = trial_finish(trial, host);
    if (!output)
        return false;
    bool is_known = read_facts(output, facts);
    fclose(output);
    if (!is_known)
        finding_add(PROBLEM, host, "install Muster again there", "%s gave no answer.",
                    trial_program());
    return is_known;
}

struct words doctor_examine_hosts(const struct words *hosts, int ranks) {
    struct words usable = {0};
    struct trial trials[TRIALS_AT_ONCE];
    struct facts *all = memory_zeroed((size_t)hosts->count, sizeof *all);
    int width = (int)strlen("Host"), started = 0;
    for (int i = 0; i < hosts->count; i++)
        width = (int)max64(width, (int64_t)strlen(hosts->items[i]));
    printf(ROW, width, "Host", "Muster", "Locked memory", "Open files",
           "Interfaces, the best first");
    for (int i = 0; i < hosts->count; i++) {
        for (; started < hosts->count && started < i + TRIALS_AT_ONCE; started++)
            trials[started % TRIALS_AT_ONCE] = trial_start(hosts->items[started], "1", "host");
        const char *host = hosts->items[i];
        struct facts *facts = &all[usable.count];
        if (!learn(trials[i % TRIALS_AT_ONCE], host, facts)) {
            printf("%-*s  cannot run a job; see below\n", width, host);
            continue;
        }
        printf(ROW, width, host, facts->version,
               limit_text(facts->locked_bytes, 1 << 10, " KiB", (char[32]){0}),
               limit_text(facts->open_files, 1, "", (char[32]){0}), facts->interfaces);
        judge(host, facts, ranks, hosts->count > 1);
        words_add(&usable, host);
    }
    compare_speeds(&usable, all);
    free(all);
    return usable;
}
