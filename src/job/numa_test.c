#include "job/numa.h"

#include <linux/mempolicy.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cmocka.h>

static int policy_at(void *address) {
    int mode = -1;
    syscall(SYS_get_mempolicy, &mode, NULL, 0UL, address, (long)MPOL_F_ADDR);
    return mode;
}

static void a_writer_finds_the_readers_rings_placed(void **state) {
    (void)state;
    struct job_plan plan = {.size = 3, .local_count = 3, .host_count = 1, .run_count = 1};
    struct segment_source source;
    struct segment *keepers, *writers;
    struct cpus given = cpus_given();
    if (policy_at(&plan) != MPOL_DEFAULT || numa_node_of(&given) < 0)
        skip(); /* no NUMA in the kernel, or none allowed in this container */
    assert_false(segment_create(&plan, &(struct job_run){.count = 3}, &source, &keepers));
    numa_place_rings(keepers, 1, numa_node_of(&given));
    assert_false(segment_map(source, &writers));
    for (int reader = 0; reader < 3; reader++)
        for (int writer = 0; writer < 3; writer++)
            assert_int_equal(policy_at(segment_ring(writers, reader, writer)),
                             reader == 1 ? MPOL_PREFERRED : MPOL_DEFAULT);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_writer_finds_the_readers_rings_placed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
