#include "job/network.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define IPV4(a, b, last)                                                                           \
    { [10] = 0xff, 0xff, a, b, 0, last }

/* The last byte of each address tells them apart. */
static const struct network_interface interfaces[] = {
    {"lo", {.bytes = IPV4(127, 0, 1), .megabits = 1000}},
    {"docker0", {.bytes = IPV4(172, 17, 2), .megabits = 1}},
    {"eth0", {.bytes = {0xfd, 0, 0, 0x77, [15] = 3}, .megabits = 1000}},
    {"eth0", {.bytes = IPV4(10, 77, 4), .megabits = 1000}},
    {"ib0", {.bytes = IPV4(10, 88, 5), .megabits = 100000}},
};

static const char *choose(int count, const char *include, const char *exclude) {
    static char digits[CARD_ADDRESSES + 1];
    struct card card = {.address_count = 0};
    if (network_choose(interfaces, count, include, exclude, &card))
        return error_cause();
    memset(digits, 0, sizeof digits);
    for (uint32_t i = 0; i < card.address_count; i++)
        digits[i] = (char)('0' + card.addresses[i].bytes[15]);
    return digits;
}

static void the_best_allowed_addresses_come_first(void **state) {
    (void)state;
    assert_string_equal(choose(5, "", ""), "5432");
    assert_string_equal(choose(1, "", ""), "1");
    assert_string_equal(choose(5, "eth0, lo", ""), "143");
    assert_string_equal(choose(5, "", "ib*,172.16.0.0/12"), "43");
    assert_string_equal(choose(5, "10.64.0.0/11,fd00:77::/64", "10.88.0.5"), "43");
    assert_string_equal(choose(5, "eth1", ""),
                        "the settings allow none of the host's network interfaces (lo, docker0, "
                        "eth0, ib0)");
}

static void a_full_card_keeps_the_fastest(void **state) {
    (void)state;
    struct network_interface many[CARD_ADDRESSES + 4];
    struct card card = {.address_count = 0};
    for (uint32_t i = 0; i < COUNT_OF(many); i++)
        many[i] = (struct network_interface){"eth", {.bytes = IPV4(10, 0, 1), .megabits = i}};
    assert_int_equal(network_choose(many, COUNT_OF(many), "", "", &card), ERROR_NONE);
    assert_int_equal(card.address_count, CARD_ADDRESSES);
    assert_int_equal(card.addresses[0].megabits, COUNT_OF(many) - 1);
    assert_int_equal(card.addresses[CARD_ADDRESSES - 1].megabits, 4);
}

static void port_ranges(void **state) {
    (void)state;
    static const struct {
        const char *text;
        int first, last; /* -1 for an error */
    } cases[] = {{"", 0, 0},      {"0:0", 0, 0},   {"5000:5019", 5000, 5019}, {"7-9", 7, 9},
                 {"22", 22, 22},  {"9:7", -1, -1}, {"1:65536", -1, -1},       {"0:9", -1, -1},
                 {"any", -1, -1}, {"7:", -1, -1},  {"-7:0", -1, -1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int first, last;
        setenv("MUSTER_PORT_RANGE", cases[i].text, true);
        if (network_port_range(&first, &last))
            first = last = -1;
        assert_int_equal(first, cases[i].first);
        assert_int_equal(last, cases[i].last);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_best_allowed_addresses_come_first),
                                       cmocka_unit_test(a_full_card_keeps_the_fastest),
                                       cmocka_unit_test(port_ranges)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
