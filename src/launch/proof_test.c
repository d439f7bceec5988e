#include "launch/proof.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "base/compiler.h"

#define STILL(sum, ...)                                                                            \
    { .epochs = (sum), .waiting = 1, __VA_ARGS__ }

/* Jobs of two hosts. */
static const struct story {
    const char *name;
    int length;
    struct {
        int host;
        struct tally tally;
        enum proof_step step;
    } events[6];
} stories[] = {
    {"two answers with the old epochs prove it",
     4,
     {{0, STILL(1, .balance.bytes = 9), PROOF_OPEN},
      {1, STILL(1, .balance.bytes = -9), PROOF_ASK},
      {0, STILL(1, .round = 1), PROOF_OPEN},
      {1, STILL(1, .round = 1), PROOF_COMPLETE}}},
    {"bytes are on their way",
     2,
     {{0, STILL(1, .balance.bytes = 9), PROOF_OPEN},
      {1, STILL(1, .balance.bytes = -8), PROOF_OPEN}}},
    {"a slot is unread",
     2,
     {{0, STILL(1, .balance.slots = 1), PROOF_OPEN}, {1, STILL(1), PROOF_OPEN}}},
    {"the hosts run different programs of a script",
     2,
     {{0, STILL(1, .generation = 1), PROOF_OPEN}, {1, STILL(1), PROOF_OPEN}}},
    {"all ranks are gone", 2, {{0, {.epochs = 1}, PROOF_OPEN}, {1, {.epochs = 1}, PROOF_OPEN}}},
    {"a rank has woken up",
     4,
     {{0, STILL(1), PROOF_OPEN},
      {1, STILL(1), PROOF_ASK},
      {0, {0}, PROOF_OPEN},
      {1, STILL(1, .round = 1), PROOF_OPEN}}},
    {"a rank has worked in between, so old answers do not count",
     6,
     {{0, STILL(1), PROOF_OPEN},
      {1, STILL(1), PROOF_ASK},
      {0, STILL(3, .round = 1), PROOF_ASK},
      {1, STILL(1, .round = 1), PROOF_OPEN},
      {0, STILL(3, .round = 2), PROOF_OPEN},
      {1, STILL(1, .round = 2), PROOF_COMPLETE}}},
};

static void test_stories(void **unused) {
    (void)unused;
    for (const struct story *story = stories; story < stories + COUNT_OF(stories); story++) {
        struct tally tallies[2] = {0};
        struct proof proof = {.host_count = 2, .tallies = tallies};
        for (int i = 0; i < story->length; i++)
            if (proof_hear(&proof, story->events[i].host, &story->events[i].tally) !=
                story->events[i].step)
                fail_msg("%s: event %d", story->name, i);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_stories)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
