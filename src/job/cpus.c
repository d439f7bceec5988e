#include "job/cpus.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/kernel_file.h"
#include "base/memory.h"

enum { TEXT_SIZE = 4096 };

static const char *file_root = "";

/* Our hardware threads, with those of one core, and of one package, next to each other. */
static struct {
    int *threads, *core_starts; /* core i has threads[core_starts[i]] up to core_starts[i + 1] */
    int thread_count, core_count;
} machine;

/* Gives an empty text for a file that cannot be read. */
PRINTF_LIKE(2) static bool read_text(char text[TEXT_SIZE], const char *format, ...) {
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s", file_root);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path + length, sizeof path - (size_t)length, format, arguments);
    va_end(arguments);
    return kernel_file_read(path, text, TEXT_SIZE);
}

/* Reads a list such as 0-3,8. */
static struct cpus read_list(const char *text) {
    struct cpus cpus = {0};
    for (char *end; *text >= '0' && *text <= '9'; text = end + (*end == ',')) {
        long first = strtol(text, &end, 10);
        long last = *end == '-' ? strtol(end + 1, &end, 10) : first;
        for (long cpu = first; cpu <= last && cpu < CPUS_MAX; cpu++)
            CPU_SET_S(cpu, sizeof cpus, cpus.sets);
    }
    return cpus;
}

/* Takes out of left those that the kernel lists beside a CPU in this file, or for NULL it alone. */
static struct cpus take_siblings(struct cpus *left, const char *file, int *cpu) {
    char text[TEXT_SIZE] = "";
    while (!cpus_have(left, *cpu))
        ++*cpu;
    if (file)
        read_text(text, "/sys/devices/system/cpu/cpu%d/topology/%s", *cpu, file);
    struct cpus taken = read_list(text);
    cpus_add(&taken, *cpu);
    CPU_AND_S(sizeof taken, taken.sets, taken.sets, left->sets);
    CPU_XOR_S(sizeof taken, left->sets, left->sets, taken.sets);
    return taken;
}

static void add_cores(struct cpus left, int cpu, bool has_siblings) {
    while (cpus_count(&left)) {
        struct cpus core = take_siblings(&left, has_siblings ? "thread_siblings_list" : NULL, &cpu);
        int end = machine.thread_count + cpus_count(&core);
        for (int thread = cpu; machine.thread_count < end; thread++)
            if (cpus_have(&core, thread))
                machine.threads[machine.thread_count++] = thread;
        machine.core_starts[++machine.core_count] = end;
    }
}

/* Many machines number their CPUs across the packages in turn. */
static void group_into_cores(struct cpus left) {
    int total = cpus_count(&left);
    char text[TEXT_SIZE];
    bool has_siblings = !read_text(text, "/sys/devices/system/cpu/smt/active") || text[0] != '0';
    machine.threads = memory_resize(machine.threads, (size_t)total, sizeof(int));
    machine.core_starts = memory_resize(machine.core_starts, (size_t)total + 1, sizeof(int));
    machine.thread_count = machine.core_count = machine.core_starts[0] = 0;
    for (int cpu = 0; machine.thread_count < total;) {
        struct cpus package = left;
        if (total > 2)
            package = take_siblings(&left, "core_siblings_list", &cpu);
        if (cpus_count(&package) == 1) { /* the kernel may not say: take the rest as one */
            CPU_OR_S(sizeof left, package.sets, package.sets, left.sets);
            left = (struct cpus){0};
        }
        add_cores(package, cpu, has_siblings);
    }
}

bool cpus_include(const struct cpus *cpus, const struct cpus *part) {
    struct cpus common;
    CPU_AND_S(sizeof common, common.sets, cpus->sets, part->sets);
    return CPU_EQUAL_S(sizeof common, common.sets, part->sets);
}

struct cpus cpus_given(void) {
    struct cpus given = {0};
    return sched_getaffinity(0, sizeof given, given.sets) ? read_list("0") : given;
}

static void learn_machine(void) {
    if (!machine.thread_count)
        group_into_cores(cpus_given());
}

int cpus_thread_count(void) {
    learn_machine();
    return machine.thread_count;
}

void cpus_pretend(const char *root, const char *allowed) {
    file_root = root;
    group_into_cores(read_list(allowed));
}

int cpus_core_count(void) {
    learn_machine();
    return machine.core_count;
}

static bool exceeds_quota_of(const char *group, bool is_unified, int ranks) {
    char quota[TEXT_SIZE], period[TEXT_SIZE];
    char *end;
    if (is_unified)
        read_text(quota, "/sys/fs/cgroup%s/cpu.max", group);
    else
        read_text(quota, "/sys/fs/cgroup/cpu%s/cpu.cfs_quota_us", group);
    long long microseconds = strtoll(quota, &end, 10);
    if (microseconds <= 0) /* "max", -1 or no file */
        return false;
    if (!is_unified)
        read_text(period, "/sys/fs/cgroup/cpu%s/cpu.cfs_period_us", group);
    return ranks * strtoll(is_unified ? end : period, NULL, 10) > microseconds;
}

/* Each group above ours may set a quota, and a container sees its own as the topmost. */
bool cpus_exceed_quota(int ranks) {
    char groups[TEXT_SIZE];
    read_text(groups, "/proc/self/cgroup");
    char *line = strstr(groups, ":cpu,");
    if (!line)
        line = strstr(groups, ":cpu:");
    if (!line)
        line = strstr(groups, ",cpu:");
    bool is_unified = !line;
    if (!line)
        line = strstr(groups, "0::");
    char *group = line ? strchr(line, '/') : NULL;
    if (!group)
        return false;
    group[group[1] == '\n' ? 0 : strcspn(group, "\n")] = '\0';
    while (!exceeds_quota_of(group, is_unified, ranks)) {
        char *slash = strrchr(group, '/');
        if (!slash)
            return false;
        *slash = '\0';
    }
    return true;
}

bool cpus_are_crowded(int ranks) {
    learn_machine();
    return ranks > machine.thread_count || (ranks > 1 && cpus_exceed_quota(ranks));
}

bool cpus_of_rank(int local, int ranks, struct cpus *cpus) {
    learn_machine();
    bool by_core = ranks == machine.core_count;
    if (!by_core && ranks != machine.thread_count)
        return false;
    *cpus = (struct cpus){0};
    int end = by_core ? machine.core_starts[local + 1] : local + 1;
    for (int i = by_core ? machine.core_starts[local] : local; i < end; i++)
        CPU_SET_S(machine.threads[i], sizeof *cpus, cpus->sets);
    return true;
}
