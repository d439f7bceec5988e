#include "comm/topology.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* The least difference between largest and smallest, over every way to go on from here. */
static int least_spread(int rest, int count, int largest, int previous) {
    if (count == 0)
        return rest == 1 ? largest - previous : INT32_MAX;
    int least = INT32_MAX;
    for (int factor = 1; factor <= previous && factor <= rest; factor++) {
        if (rest % factor != 0)
            continue;
        int spread = least_spread(rest / factor, count - 1, largest ? largest : factor, factor);
        least = spread < least ? spread : least;
    }
    return least;
}

static void no_grid_is_more_even(void **state) {
    (void)state;
    for (int nodes = 1; nodes <= 1500; nodes++) {
        for (int dimensions = 1; dimensions <= 5; dimensions++) {
            int sizes[5] = {0};
            assert_int_equal(dims_create(nodes, dimensions, sizes), ERROR_NONE);
            int product = 1;
            for (int i = 0; i < dimensions; i++) {
                product *= sizes[i];
                assert_true(i == 0 || sizes[i] <= sizes[i - 1]);
            }
            assert_int_equal(product, nodes);
            assert_int_equal(sizes[0] - sizes[dimensions - 1],
                             least_spread(nodes, dimensions, 0, nodes));
        }
    }
}

static void known_cases(void **state) {
    (void)state;
    static struct {
        int nodes, dimensions, sizes[5], expected[5];
        enum error error;
    } cases[] = {
        {72, 2, {0}, {9, 8}, ERROR_NONE},
        {5040, 3, {0}, {21, 16, 15}, ERROR_NONE},
        {98784, 5, {0}, {14, 14, 9, 8, 7}, ERROR_NONE},
        {6, 3, {0, 3, 0}, {2, 3, 1}, ERROR_NONE},
        {34, 4, {0}, {17, 2, 1, 1}, ERROR_NONE},
        {28, 4, {0}, {7, 2, 2, 1}, ERROR_NONE},
        {1000000000, 3, {0}, {1000, 1000, 1000}, ERROR_NONE},
        {INT32_MAX, 2, {0}, {INT32_MAX, 1}, ERROR_NONE},
        {1, 0, {0}, {0}, ERROR_NONE},
        {2, 0, {0}, {0}, ERROR_DIMS},
        {0, 1, {0}, {0}, ERROR_DIMS},
        {7, 3, {0, 3, 0}, {0, 3, 0}, ERROR_DIMS},
        {8, 2, {2, 2}, {2, 2}, ERROR_DIMS},
        {8, 2, {-2, 0}, {-2, 0}, ERROR_DIMS},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(dims_create(cases[i].nodes, cases[i].dimensions, cases[i].sizes),
                         cases[i].error);
        assert_memory_equal(cases[i].sizes, cases[i].expected, sizeof cases[i].sizes);
    }
}

static void the_int_with_most_divisors_in_any_number_of_dimensions(void **state) {
    (void)state;
    enum { NODES = 2095133040, MOST = 40 };
    for (int dimensions = 1; dimensions <= MOST; dimensions++) {
        int sizes[MOST] = {0};
        assert_int_equal(dims_create(NODES, dimensions, sizes), ERROR_NONE);
        int64_t product = 1;
        for (int i = 0; i < dimensions; i++)
            product *= sizes[i];
        assert_int_equal(product, NODES);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_grid_is_more_even),
        cmocka_unit_test(known_cases),
        cmocka_unit_test(the_int_with_most_divisors_in_any_number_of_dimensions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
