/* Ranks that a scheduler has bound are crowded only if their CPUs, taken together, are too few. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "boot/roll.h"
#include "job/cpus.h"

static int nth_cpu(int position) {
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && position-- == 0)
            return cpu;
    return -1;
}

static bool are_crowded(const int cpus[2]) {
    struct job_plan plan = {.size = 2, .local_count = 2, .max_local_count = 2, .run_count = 1};
    struct segment_source source;
    struct boot_job job = {0};
    assert_int_equal(segment_create(&plan, &(struct job_run){.count = 2}, &source, &job.segment),
                     0);
    job.segment_file = source.fd;
    for (int local = 0; local < 2; local++) {
        if (fork() != 0)
            continue;
        cpu_set_t own = {0};
        CPU_SET(cpus[local], &own);
        _exit(sched_setaffinity(0, sizeof own, &own) ||
              !roll_answer(&job, local, clock_now() + 60 * SECONDS));
    }
    for (int status; wait(&status) > 0;)
        assert_int_equal(status, 0);
    return job.segment->plan.crowded;
}

static void ranks_on_one_cpu_are_crowded(void **state) {
    (void)state;
    assert_true(are_crowded((int[]){nth_cpu(0), nth_cpu(0)}));
}

static void ranks_with_a_cpu_each_are_not(void **state) {
    (void)state;
    if (cpus_are_crowded(2))
        skip();
    assert_false(are_crowded((int[]){nth_cpu(0), nth_cpu(1)}));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(ranks_on_one_cpu_are_crowded),
                                       cmocka_unit_test(ranks_with_a_cpu_each_are_not)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
