#include "io/coverage.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { START = 4096, LENGTH = 1 << 15, STRIDES = 3 };

static void check_random_strides(unsigned seed) {
    static uint64_t words[LENGTH / 64 + 1];
    char expected[LENGTH] = {0}, found[LENGTH] = {0};
    struct stride strides[STRIDES];
    int64_t grain = 1 << rand_r(&seed) % 3;
    for (struct stride *stride = strides; stride < strides + STRIDES; stride++) {
        int step = 1 + rand_r(&seed) % 70;
        *stride =
            (struct stride){.offset = START + rand_r(&seed) % 200 * grain, .step = step * grain};
        stride->length = (1 + rand_r(&seed) % step) * grain;
        stride->count = 1 + rand_r(&seed) % 100;
        for (int64_t i = 0; i < stride->count; i++)
            memset(expected + stride->offset - START + i * stride->step, 1, stride->length);
    }
    struct coverage coverage =
        coverage_begin(words, (struct piece){START, LENGTH}, coverage_alignment(strides, STRIDES));
    coverage_add(&coverage, strides, STRIDES);
    for (struct piece run = coverage_next(&coverage, START); run.length;
         run = coverage_next(&coverage, run.offset + run.length)) {
        assert_true(run.offset == START || !found[run.offset - START - 1]);
        memset(found + run.offset - START, 1, run.length);
    }
    assert_memory_equal(found, expected, LENGTH);
}

static void gives_exactly_the_longest_covered_runs(void **state) {
    (void)state;
    for (unsigned seed = 0; seed < 1000; seed++)
        check_random_strides(seed);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(gives_exactly_the_longest_covered_runs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
