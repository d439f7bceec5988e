#include "launch/view.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "base/memory.h"
#include "job/statement.h"

static void assert_shows(struct view *view, const char *expected) {
    char *lines = view_finish(view);
    assert_string_equal(lines, expected);
    free(lines);
}

static void test_a_thousand_ranks_in_a_ring_are_one_group(void **unused) {
    (void)unused;
    struct view *view = view_create(1000);
    for (int rank = 0; rank < 1000; rank++) {
        int next = (rank + 1) % 1000;
        char *text =
            memory_format("blocked\nfor %c%d tag %c7\n", STATEMENT_MARK, next, STATEMENT_MARK);
        view_set(view, rank, rank < 500 ? "a" : "b", next, text);
        free(text);
    }
    assert_shows(
        view,
        "  Who waits for whom: 0 -> 1 -> 2 -> 3 -> 4 -> 5 -> ... -> 0 (a cycle of 1000 ranks)\n"
        "  Ranks 0-999 on a and elsewhere: blocked\n"
        "      for [1, 2, 3, 4, 5, 6, ...] tag 7\n");
}

static void test_many_states_keep_the_rarest_and_the_commonest(void **unused) {
    (void)unused;
    struct view *view = view_create(100);
    for (int rank = 0; rank < 100; rank++)
        view_set(view, rank, "a", -1, (char[]){(char)(rank < 9 ? 'A' + rank : 'Z'), '\n', '\0'});
    assert_shows(view, "  Rank 0 on a: A\n  Rank 1 on a: B\n  Rank 2 on a: C\n  Rank 3 on a: D\n"
                       "  Rank 4 on a: E\n  Rank 5 on a: F\n  Rank 6 on a: G\n"
                       "  Ranks 9-99 on a: Z\n"
                       "  Not shown: 2 of the ranks, in other states\n");
}

static void test_a_sighting_that_was_cut_off_is_no_answer(void **unused) {
    (void)unused;
    static const char sightings[] = "\0\0\0\0\xff\xff\xff\xff"
                                    "exited\n\0"
                                    "\1\0\0\0\xff\xff\xff\xff"
                                    "exi";
    struct view *view = view_create(2);
    view_add(view, "a", sightings, sizeof sightings - 1);
    assert_shows(view, "  Rank 0 on a: exited\n  Rank 1: no answer from the host\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_thousand_ranks_in_a_ring_are_one_group),
        cmocka_unit_test(test_many_states_keep_the_rarest_and_the_commonest),
        cmocka_unit_test(test_a_sighting_that_was_cut_off_is_no_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
