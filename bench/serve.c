#include "serve.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "clock.h"

enum { PAGE = 4096 };

void fail(const char *problem) {
    fprintf(stderr, "bench: %s\n", problem);
    _Exit(1);
}

struct area {
    char *bytes;
    size_t size;
};

/* Areas are kept between measurements, so that none of them pays for page faults. */
static char *reserve(struct area *area, size_t size) {
    if (size >= area->size) {
        free(area->bytes);
        area->size = (size / PAGE + 1) * PAGE;
        area->bytes = aligned_alloc(PAGE, area->size);
    }
    if (!area->bytes)
        fail("out of memory");
    return memset(area->bytes, 0, size);
}

int trial_has(const struct trial *trial, const char *option) {
    for (const char *word = trial->options; *word; word += strspn(word, ":")) {
        size_t length = strcspn(word, ":");
        if (length == strlen(option) && strncmp(word, option, length) == 0)
            return 1;
        word += length;
    }
    return 0;
}

void trial_reserve(struct trial *trial, size_t out, size_t in) {
    static struct area outgoing, incoming;
    size_t shift = trial_has(trial, "unaligned") ? 1 : trial_has(trial, "shifted") ? 8 : 0;
    trial->out = reserve(&outgoing, out + shift) + shift;
    trial->in = reserve(&incoming, in + 3 * shift) + 3 * shift;
}

static const char *cpu_list;

/* Woken together, unpinned ranks would share a core for much of so short a measurement. */
void serve_pin(int entry) {
    if (strcmp(cpu_list, "any") == 0)
        return;
    char *rest = NULL;
    long cpu = strtol(cpu_list, &rest, 10);
    for (int i = 0; i < entry; i++)
        cpu = strtol(*rest ? rest + 1 : cpu_list, &rest, 10);
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    if (sched_setaffinity(0, sizeof set, &set) != 0)
        fail("cannot pin a rank");
}

static const struct kernel *find_kernel(const struct kernel *const *tables, const char *name) {
    for (; *tables; tables++)
        for (const struct kernel *kernel = *tables; kernel->name; kernel++)
            if (strcmp(kernel->name, name) == 0)
                return kernel;
    fail("no such kernel");
}

static void measure(const struct kernel *kernel, struct trial *trial, long steps,
                    void (*barrier)(void), FILE *results) {
    trial->warm_up = steps / 8 + 1;
    if (kernel->prepare)
        kernel->prepare(trial);
    if (trial->operations == 0) {
        fprintf(results, "0 0 0\n");
        return;
    }
    long warm_up = trial->warm_up;
    for (long step = 1; step <= warm_up; step++)
        kernel->step(trial, step);
    barrier();
    double start = seconds_now();
    for (long step = warm_up + 1; step <= warm_up + steps; step++)
        kernel->step(trial, step);
    double end = seconds_now();
    barrier(); /* some MPIs move a finished rank's last message only while it is inside them */
    if (kernel->finish)
        kernel->finish(trial, warm_up + steps);
    fprintf(results, "%.9f %.9f %d\n", start, end, trial->operations);
}

static FILE *open_pipe(const char *folder, const char *name, const char *mode) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *pipe = fopen(path, mode);
    if (!pipe)
        fail("cannot open the driver's pipe");
    setlinebuf(pipe);
    return pipe;
}

void serve(const char *folder, const char *cpus, int rank, int ranks,
           const struct kernel *const *tables, void (*barrier)(void)) {
    char line[200];
    snprintf(line, sizeof line, "%d", rank);
    FILE *commands = open_pipe(folder, line, "r"), *results = open_pipe(folder, "results", "w");
    cpu_list = cpus;
    serve_pin(rank);
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    fprintf(results, "ready %d %s\n", ranks, host);

    int half = ranks / 2;
    while (fgets(line, sizeof line, commands)) {
        struct trial trial = {.rank = rank, .ranks = ranks, .leads = rank < half, .operations = 1};
        trial.partner = rank >= 2 * half ? -1 : (rank + half) % (2 * half);
        char *rest = line, *options = strsep(&rest, " ");
        const struct kernel *kernel = find_kernel(tables, strsep(&options, ":"));
        trial.options = options ? options : "";
        trial.size = strtoul(rest, &rest, 10);
        measure(kernel, &trial, strtol(rest, NULL, 10), barrier, results);
    }
    fclose(commands);
    fclose(results);
}
