#include "msg/group_sets.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/numbers.h"

enum { PROCESSES = 40, SELF = 7 };

/* The model of a group: a plain list, searched from the front. */
struct list {
    int size;
    int at[PROCESSES];
};

static int below(int limit) {
    static uint64_t state;
    return (int)(scramble(++state) % (uint64_t)limit);
}

static int position(const struct list *list, int process) {
    for (int i = 0; i < list->size; i++)
        if (list->at[i] == process)
            return i;
    return UNDEFINED;
}

/* Distinct numbers below limit: every other time, a range that may run downwards. */
static struct list random_list(int limit) {
    struct list list = {0};
    int stride = below(2) ? 0 : below(7) - 3;
    int next = limit ? below(limit) : 0;
    for (int tries = below(limit + 1); tries > 0 && next >= 0 && next < limit; tries--) {
        if (position(&list, next) == UNDEFINED)
            list.at[list.size++] = next;
        next = stride ? next + stride : below(limit);
    }
    return list;
}

static struct list add(struct list to, const struct list *from, const struct list *filter,
                       bool inside) {
    for (int i = 0; i < from->size; i++)
        if ((position(filter, from->at[i]) != UNDEFINED) == inside)
            to.at[to.size++] = from->at[i];
    return to;
}

static void expect_and_release(struct group *group, struct list list) {
    assert_int_equal(group->size, list.size);
    assert_int_equal(group->object.number == 0, list.size == 0);
    assert_int_equal(group->rank, position(&list, SELF));
    for (int rank = 0; rank < list.size; rank++)
        assert_int_equal(group_process(group, rank), list.at[rank]);
    for (int process = 0; process < PROCESSES; process++)
        assert_int_equal(group_rank_of(group, process), position(&list, process));
    group_release(group);
}

static void set_operations_match_a_model(void **state) {
    (void)state;
    for (int round = 0; round < 2000; round++) {
        struct list a = random_list(PROCESSES);
        struct list b = random_list(PROCESSES);
        struct group *first = group_of_list(a.at, a.size);
        struct group *second = group_of_list(b.at, b.size);
        struct group *result = NULL;
        group_union(first, second, &result);
        expect_and_release(result, add(a, &b, &a, false));
        group_intersection(first, second, &result);
        expect_and_release(result, add((struct list){0}, &a, &b, true));
        group_difference(first, second, &result);
        expect_and_release(result, add((struct list){0}, &a, &b, false));
        expect_and_release(first, a);
        expect_and_release(second, b);
    }
}

static void inclusion_and_exclusion_match_a_model(void **state) {
    (void)state;
    for (int round = 0; round < 2000; round++) {
        struct list all = random_list(PROCESSES);
        struct list ranks = random_list(all.size);
        struct list chosen = {.size = ranks.size};
        for (int i = 0; i < ranks.size; i++)
            chosen.at[i] = all.at[ranks.at[i]];
        struct group *group = group_of_list(all.at, all.size);
        struct group *result = NULL;
        assert_int_equal(group_incl(group, ranks.size, ranks.at, &result), ERROR_NONE);
        expect_and_release(result, chosen);
        assert_int_equal(group_excl(group, ranks.size, ranks.at, &result), ERROR_NONE);
        expect_and_release(result, add((struct list){0}, &all, &chosen, false));
        group_release(group);
    }
}

static void ranges_are_checked_and_followed(void **state) {
    (void)state;
    static struct {
        int count, ranges[2][3];
        enum error error;
        struct list members;
    } cases[] = {
        {1, {{0, 9, 4}}, ERROR_NONE, {3, {1, 9, 17}}},
        {1, {{0, 11, 4}}, ERROR_NONE, {3, {1, 9, 17}}},
        {1, {{3, 0, -2}}, ERROR_NONE, {2, {7, 3}}},
        {1, {{3, 3, INT32_MIN}}, ERROR_NONE, {1, {7}}},
        {2, {{8, 9, 1}, {1, 0, -1}}, ERROR_NONE, {4, {17, 19, 3, 1}}},
        {0, {{0}}, ERROR_NONE, {0}},
        {1, {{0, 9, 0}}, ERROR_ARG, {0}},
        {1, {{0, 9, -1}}, ERROR_ARG, {0}},
        {1, {{0, 10, 1}}, ERROR_ARG, {0}},
        {1, {{INT32_MAX, INT32_MIN, INT32_MIN}}, ERROR_ARG, {0}},
        {2, {{0, 4, 2}, {4, 5, 1}}, ERROR_ARG, {0}},
        {-1, {{0}}, ERROR_ARG, {0}},
    };
    struct group *odd = group_of_range(1, 2, 10);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct group *result = NULL;
        assert_int_equal(group_range_incl(odd, cases[i].count, cases[i].ranges, &result),
                         cases[i].error);
        if (!cases[i].error)
            expect_and_release(result, cases[i].members);
    }
    group_release(odd);
}

static void a_huge_regular_group_needs_no_list(void **state) {
    (void)state;
    struct group *all = group_of_range(0, 1, INT32_MAX);
    struct group *odd = NULL;
    assert_int_equal(group_range_incl(all, 1, (int[][3]){{1, INT32_MAX - 1, 2}}, &odd), ERROR_NONE);
    assert_null(odd->processes);
    assert_int_equal(odd->rank, SELF / 2);
    assert_int_equal(group_rank_of(odd, INT32_MAX - 2), odd->size - 1);
    group_release(odd);
    group_release(all);
}

static void comparison_and_digest_see_order(void **state) {
    (void)state;
    static const struct {
        struct list first, second;
        enum comparison expected;
    } cases[] = {
        {{3, {1, 2, 3}}, {3, {1, 2, 3}}, COMPARE_IDENT},
        {{3, {5, 1, 2}}, {3, {5, 1, 2}}, COMPARE_IDENT},
        {{3, {1, 2, 3}}, {3, {3, 2, 1}}, COMPARE_SIMILAR},
        {{3, {1, 2, 3}}, {3, {1, 3, 2}}, COMPARE_SIMILAR},
        {{3, {1, 2, 3}}, {3, {1, 3, 5}}, COMPARE_UNEQUAL},
        {{3, {1, 2, 3}}, {2, {1, 2}}, COMPARE_UNEQUAL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct group *first = group_of_list(cases[i].first.at, cases[i].first.size);
        struct group *second = group_of_list(cases[i].second.at, cases[i].second.size);
        enum comparison result = COMPARE_CONGRUENT;
        group_compare(first, second, &result);
        assert_int_equal(result, cases[i].expected);
        assert_int_equal(group_digest(first) == group_digest(second), result == COMPARE_IDENT);
        group_release(first);
        group_release(second);
    }
}

int main(void) {
    group_start();
    group_set_self(SELF);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(set_operations_match_a_model),
        cmocka_unit_test(inclusion_and_exclusion_match_a_model),
        cmocka_unit_test(ranges_are_checked_and_followed),
        cmocka_unit_test(a_huge_regular_group_needs_no_list),
        cmocka_unit_test(comparison_and_digest_see_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
