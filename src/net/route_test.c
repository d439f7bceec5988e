/* Which of a host's addresses is tried first. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "net/route.h"

#define IPV4(a, b, c, d, bits, speed)                                                              \
    { {[10] = 0xff, 0xff, a, b, c, d}, 96 + (bits), {0}, speed }

static const struct route_case {
    const char *name;
    struct card_address ours[2], theirs[2];
    int first;
} cases[] = {
    {"the faster of two shared networks",
     {IPV4(10, 0, 0, 1, 24, 1000), IPV4(10, 1, 0, 1, 24, 100000)},
     {IPV4(10, 0, 0, 2, 24, 1000), IPV4(10, 1, 0, 2, 24, 100000)},
     1},
    {"a link is as fast as its slower end",
     {IPV4(10, 0, 0, 1, 24, 100), IPV4(10, 1, 0, 1, 24, 1000)},
     {IPV4(10, 0, 0, 2, 24, 100000), IPV4(10, 1, 0, 2, 24, 1000)},
     1},
    {"a shared network before a faster foreign one",
     {IPV4(10, 0, 0, 1, 23, 1000), IPV4(10, 1, 0, 1, 24, 1000)},
     {IPV4(10, 0, 2, 2, 23, 100000), IPV4(10, 0, 1, 2, 23, 1000)},
     1},
    {"an address that we have too comes last",
     {IPV4(172, 17, 0, 1, 16, 10000), IPV4(10, 0, 0, 1, 24, 1000)},
     {IPV4(172, 17, 0, 1, 16, 10000), IPV4(10, 9, 0, 2, 24, 1000)},
     1},
    {"the card's order settles a tie",
     {IPV4(10, 0, 0, 1, 24, 1000), IPV4(10, 1, 0, 1, 24, 1000)},
     {IPV4(10, 1, 0, 2, 24, 1000), IPV4(10, 0, 0, 2, 24, 1000)},
     0},
};

static void addresses_are_ordered_by_promise(void **state) {
    (void)state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const struct route_case *test = &cases[i];
        struct card from = {.address_count = 2, .addresses = {test->ours[0], test->ours[1]}};
        struct card to = {.address_count = 2, .addresses = {test->theirs[0], test->theirs[1]}};
        int order[CARD_ADDRESSES];
        assert_int_equal(route_order(&from, &to, order), 2);
        if (order[0] != test->first || order[1] != 1 - test->first)
            fail_msg("%s", test->name);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(addresses_are_ordered_by_promise)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
