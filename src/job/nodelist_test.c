/* Every form of Slurm's lists of nodes and tasks. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdio.h>
#include <string.h>

#include "base/compiler.h"
#include "job/nodelist.h"

static bool append_name(const char *name, void *all) {
    size_t used = strlen(all);
    snprintf((char *)all + used, 1024 - used, "%s ", name);
    return true;
}

static void names_are_read_in_order(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"a", "a "},
        {"GPU-1,b.example", "GPU-1 b.example "},
        {"n[1-3]", "n1 n2 n3 "},
        {"n[08-10,7],m5", "n08 n09 n10 n7 m5 "},
        {"n[9-10]-ib,[1,3]x", "n9-ib n10-ib 1x 3x "},
        {"r[1-2]n[01,03]", "r1n01 r1n03 r2n01 r2n03 "},
        {"", ""},
        {"a,n[1-", "a "},
        {"n[3-1]", ""},
        {"n[]", ""},
        {"n[1-99999999999999999999]", ""},
        {"n[1-9999]m[1-9999]", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char all[1024] = "", name[CARD_NAME_SIZE];
        for (int position = 0, used = 0; nodelist_name(cases[i][0], position, name); position++)
            used += snprintf(all + used, sizeof all - (size_t)used, "%s ", name);
        assert_string_equal(all, cases[i][1]);
        *all = '\0';
        nodelist_visit(cases[i][0], 0, append_name, all);
        assert_string_equal(all, cases[i][1]);
    }
}

static void counts_repeat(void **state) {
    (void)state;
    static const int expected[] = {2, 2, 2, 1, 128, 128, -1};
    for (int position = 0; position < (int)COUNT_OF(expected); position++)
        assert_int_equal(nodelist_number("2(x3),1,128(x2)", position), expected[position]);
    struct nodelist_cursor cursor = {"2(x3),1,128(x2)", 0};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_int_equal(nodelist_next_number(&cursor), expected[i]);
    assert_int_equal(nodelist_number("2(x3", 0), -1);
    assert_int_equal(nodelist_number("2(x0)", 0), -1);
    assert_int_equal(nodelist_number("2x", 0), -1);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(names_are_read_in_order),
                                       cmocka_unit_test(counts_repeat)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
