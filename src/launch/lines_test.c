#include "launch/lines.h"

#include <event2/buffer.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#include "base/compiler.h"

static void assert_merged(struct lines *lines, const char *expected) {
    evbuffer_add(lines->merged, "", 1);
    assert_string_equal((const char *)evbuffer_pullup(lines->merged, -1), expected);
    evbuffer_drain(lines->merged, SIZE_MAX);
}

static void discard(struct lines *lines) {
    lines_finish(lines);
    evbuffer_free(lines->merged);
}

static void writers_take_turns(void **state) {
    (void)state;
    /* A step is a writer's digit and its text, or "!" for the deadline. */
    static const struct {
        const char *steps[6], *merged;
    } cases[] = {
        {{"0a\n", "1b\n"}, "a\nb\n"},
        {{"0name? "}, "name? "},
        {{"0a", "1b\n", "0c\n"}, "ac\nb\n"},
        {{"0a", "1b", "1c\n", "0d\ne"}, "ad\nbc\ne"},
        {{"0a", "1b", "0\nc", "1d\n"}, "a\nbd\nc"},
        {{"0a", "1b\n", "!", "0c\n"}, "a\nb\nc\n"},
        {{"0a", "1b\n", "!", "0\n"}, "a\nb\n"},
        {{"0a", "1b", "1", "0"}, "ab"},
        {{"0a", "1b", "2c\n", "!"}, "a\nc\nb"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct lines lines = {.merged = evbuffer_new()};
        for (const char *const *step = cases[i].steps; *step; step++)
            if (**step == '!') {
                assert_true(lines.deadline > 1);
                lines_break(&lines, 1);
            } else {
                lines_add(&lines, **step, *step + 1, strlen(*step + 1), 1);
            }
        assert_merged(&lines, cases[i].merged);
        assert_int_equal(lines.deadline, 0);
        discard(&lines);
    }
}

static void a_line_that_a_buffer_cut_waits_for_its_rest(void **state) {
    (void)state;
    char block[4096];
    memset(block, '\n', sizeof block);
    block[sizeof block - 1] = 'a';
    struct lines lines = {.merged = evbuffer_new()};
    lines_add(&lines, 0, block, sizeof block, 1);
    assert_int_equal(evbuffer_get_length(lines.merged), sizeof block - 1);
    evbuffer_drain(lines.merged, SIZE_MAX);
    lines_add(&lines, 1, "b\n", 2, 1);
    assert_merged(&lines, "b\n");
    assert_int_equal(lines.deadline, 0);
    lines_add(&lines, 0, "c\n", 2, 1);
    assert_merged(&lines, "ac\n");
    discard(&lines);
}

static void a_long_line_keeps_the_floor_while_it_flows(void **state) {
    (void)state;
    char block[5000];
    memset(block, 'a', sizeof block);
    struct lines lines = {.merged = evbuffer_new()};
    lines_add(&lines, 0, block, sizeof block, 1);
    lines_add(&lines, 1, "b\n", 2, 1);
    int64_t deadline = lines.deadline;
    lines_add(&lines, 0, ".", 1, deadline - 1);
    assert_int_equal(lines.deadline, deadline);
    lines_add(&lines, 0, block, sizeof block, deadline - 1);
    assert_true(lines.deadline > deadline);
    discard(&lines);
}

static void our_own_message_starts_a_line(void **state) {
    (void)state;
    struct lines lines = {.merged = evbuffer_new()};
    lines_add(&lines, 0, "50%", 3, 1);
    lines_finish(&lines);
    lines_say(&lines, "muster\n", 7);
    assert_merged(&lines, "50%\nmuster\n");
    discard(&lines);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writers_take_turns),
        cmocka_unit_test(a_line_that_a_buffer_cut_waits_for_its_rest),
        cmocka_unit_test(a_long_line_keeps_the_floor_while_it_flows),
        cmocka_unit_test(our_own_message_starts_a_line)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
