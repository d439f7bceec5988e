#include "job/cpus.h"

#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include <cmocka.h>

#include "base/memory.h"

static char root[] = "/tmp/muster-cpus.XXXXXX";

static void save(const char *name, const char *text) {
    char *path = memory_format("%s%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
    free(path);
}

/* A bit for each CPU of the rank; 0 when it is not pinned. */
static int mask(int local, int ranks) {
    struct cpus cpus;
    int bits = 0;
    for (int cpu = 0; cpu < 8 && cpus_of_rank(local, ranks, &cpus); cpu++)
        bits |= CPU_ISSET_S(cpu, sizeof cpus, cpus.sets) << cpu;
    return bits;
}

static void ranks_fill_cores_or_threads(void **state) {
    (void)state;
    save("/sys/devices/system/cpu/cpu0/topology/thread_siblings_list", "0,4\n");
    save("/sys/devices/system/cpu/cpu1/topology/thread_siblings_list", "1,5\n");
    save("/sys/devices/system/cpu/cpu2/topology/thread_siblings_list", "2-3\n");
    cpus_pretend(root, "0-2,4-5");
    assert_int_equal(cpus_core_count(), 3);
    assert_int_equal(mask(0, 3), 0x11);
    assert_int_equal(mask(1, 3), 0x22);
    assert_int_equal(mask(2, 3), 0x04);
    assert_int_equal(mask(1, 5), 0x10);
    assert_int_equal(mask(4, 5), 0x04);
    assert_int_equal(mask(0, 2) | mask(0, 4) | mask(0, 6), 0);
    assert_false(cpus_are_crowded(5));
    assert_true(cpus_are_crowded(6));
}

static void ranks_fill_one_package_before_the_next(void **state) {
    (void)state;
    save("/sys/devices/system/cpu/smt/active", "0\n");
    save("/sys/devices/system/cpu/cpu4/topology/core_siblings_list", "4,6\n");
    save("/sys/devices/system/cpu/cpu5/topology/core_siblings_list", "5,7\n");
    cpus_pretend(root, "4-7");
    assert_int_equal(mask(1, 4), 0x40);
    assert_int_equal(mask(2, 4), 0x20);
}

static void a_quota_of_any_group_above_counts(void **state) {
    (void)state;
    cpus_pretend(root, "0-63");
    save("/proc/self/cgroup", "0::/pod/box\n");
    save("/sys/fs/cgroup/pod/box/cpu.max", "max 100000\n");
    save("/sys/fs/cgroup/pod/cpu.max", "450000 100000\n");
    assert_false(cpus_are_crowded(4));
    assert_true(cpus_are_crowded(5));

    save("/proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/unseen\n0::/\n");
    save("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "100000\n");
    save("/sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000\n");
    assert_false(cpus_are_crowded(2));
    assert_true(cpus_are_crowded(3));
}

static int remove_one(const char *path, const struct stat *file, int kind, struct FTW *walk) {
    (void)file, (void)kind, (void)walk;
    return remove(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(ranks_fill_cores_or_threads),
                                       cmocka_unit_test(ranks_fill_one_package_before_the_next),
                                       cmocka_unit_test(a_quota_of_any_group_above_counts)};
    if (!mkdtemp(root))
        return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return nftw(root, remove_one, 8, FTW_DEPTH) || failures;
}
