/* A rank that finds itself in a mapping agrees with the keeper that expands it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdlib.h>
#include <string.h>

#include "job/roster.h"

/* hosts has one digit for each rank. */
static void check(const char *mapping, const char *hosts) {
    int size = (int)strlen(hosts), totals[10] = {0}, seen[10] = {0};
    struct roster roster = {0};
    roster_add_mapping(&roster, mapping, size);
    for (int rank = 0; rank < size; rank++)
        totals[hosts[rank] - '0']++;
    const struct job_run *run = roster.runs;
    for (int rank = 0; rank < size; rank++) {
        struct mapping_place place;
        int host = hosts[rank] - '0';
        run += rank == run->first_rank + run->count;
        assert_true(mapping_locate(mapping, size, rank, &place));
        assert_int_equal(run->host, host);
        assert_int_equal(run->first_local + rank - run->first_rank, seen[host]);
        assert_int_equal(place.local, seen[host]++);
        assert_int_equal(place.local_count, totals[host]);
    }
    roster_clear(&roster);
}

static void ranks_are_dealt_out(void **state) {
    (void)state;
    check("(vector,(0,2,2))", "0011");
    check("(vector,(0,2,1))", "01010");
    check("(vector,(0,2,1),(0,1,1),(0,1,1))", "0100");
    check("(vector,(0,1,3),(1,2,1))", "0001200");
    check("(vector,(0,3,4))", "00001");
    check("(vector,(7,1,1),(0,1,0),(2,1,2))", "0110");
}

static void other_texts_are_refused(void **state) {
    (void)state;
    static const char *const texts[] = {"",
                                        "(vector)",
                                        "(vector,(0,2,0))",
                                        "(vector,(0,2,1)",
                                        "(vector,(0,-2,1))",
                                        "(vector,(0,2,1),(1",
                                        "(matrix,(0,2,1))",
                                        "(vector,(0,99999999999,1))"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_false(mapping_locate(texts[i], 4, 1, &(struct mapping_place){0}));
}

static void like_hosts_are_written_as_one_block(void **state) {
    (void)state;
    struct roster roster = {0};
    for (int node = 0; node < 160; node++)
        roster_add(&roster, 1000 - (uint64_t)node, node < 159 ? 128 : 5);
    char *text = mapping_write(roster.runs, roster.run_count);
    assert_string_equal(text, "(vector,(0,159,128),(159,1,5))");
    free(text);
    roster_clear(&roster);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(ranks_are_dealt_out),
                                       cmocka_unit_test(other_texts_are_refused),
                                       cmocka_unit_test(like_hosts_are_written_as_one_block)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
