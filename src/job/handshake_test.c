/* Only the right rank of the right job gets through a handshake. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "job/handshake.h"

static const struct job_plan job = {.id = 7, .secret = {1, 2, 3}, .size = 4};
static const struct job_plan stranger = {.id = 7, .secret = {1, 2, 4}, .size = 4};

static struct handshake shake_hands(void) {
    struct handshake handshake;
    handshake_make_hello(&handshake, &job, 1, 2, false);
    handshake_make_answer(&handshake, &job, HANDSHAKE_WELCOME);
    handshake_make_proof(&handshake, &job);
    return handshake;
}

static bool passes(const struct handshake *handshake, const struct job_plan *plan) {
    return handshake_check_hello(handshake, plan, 2) && handshake_check_answer(handshake, plan) &&
           handshake_check_proof(handshake, plan);
}

static void it_takes_the_secret_and_the_right_rank(void **state) {
    (void)state;
    struct handshake handshake = shake_hands();
    assert_true(passes(&handshake, &job));
    assert_false(handshake_check_hello(&handshake, &job, 3));
    assert_false(handshake_check_hello(&handshake, &stranger, 2));
    assert_false(handshake_check_answer(&handshake, &stranger));
    assert_false(handshake_check_proof(&handshake, &stranger));
}

static void every_byte_counts(void **state) {
    (void)state;
    size_t length = offsetof(struct handshake, proof) + sizeof(struct handshake_proof);
    for (size_t i = 0; i < length; i++) {
        struct handshake handshake = shake_hands();
        ((uint8_t *)&handshake)[i] ^= 1;
        assert_false(passes(&handshake, &job));
    }
}

static void a_recording_fools_neither_side(void **state) {
    (void)state;
    struct handshake replayed = shake_hands();
    handshake_make_answer(&replayed, &job, HANDSHAKE_WELCOME);
    assert_false(handshake_check_proof(&replayed, &job));

    replayed = shake_hands();
    handshake_make_hello(&replayed, &job, 1, 2, false);
    assert_false(handshake_check_answer(&replayed, &job));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_takes_the_secret_and_the_right_rank),
        cmocka_unit_test(every_byte_counts),
        cmocka_unit_test(a_recording_fools_neither_side),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
