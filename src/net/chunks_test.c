/* Rings and the chunks that they share. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "job/segment.h"
#include "net/chunks.h"

enum { PAIRS = 12, RING_SIZE = 4096, CHUNKS = SEGMENT_SHARED_CHUNKS + PAIRS };

static struct pair {
    alignas(CACHE_LINE) char memory[RING_SIZE];
    struct ring_end writer, reader;
    struct chunk_lease lease;
} pairs[PAIRS];

static bool in_use[CHUNKS];

static int set_up(void **state) {
    (void)state;
    memset(pairs, 0, sizeof pairs);
    memset(in_use, 0, sizeof in_use);
    for (struct pair *pair = pairs; pair < pairs + PAIRS; pair++) {
        ring_open(&pair->writer, (struct ring *)pair->memory, RING_SIZE);
        pair->reader = pair->writer;
        pair->lease.writer = &pair->writer;
    }
    chunks_start(PAIRS);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    chunks_stop();
    return 0;
}

static bool push_chunk(struct pair *pair) {
    uint32_t offset;
    if (!ring_has_room(&pair->writer) || !chunks_take(&pair->lease, SEGMENT_CHUNK_SIZE, &offset))
        return false;
    assert_in_range(offset / SEGMENT_CHUNK_SIZE, 0, CHUNKS - 1);
    assert_false(in_use[offset / SEGMENT_CHUNK_SIZE]);
    in_use[offset / SEGMENT_CHUNK_SIZE] = true;
    pair->writer.slot->piece.offset = offset;
    ring_push(&pair->writer);
    return true;
}

static void pop_chunk(struct pair *pair) {
    const struct slot *slot = ring_peek(&pair->reader);
    assert_non_null(slot);
    in_use[slot->piece.offset / SEGMENT_CHUNK_SIZE] = false;
    ring_step(&pair->reader);
    ring_credit(&pair->reader);
}

static void slots_keep_their_order_when_the_count_wraps(void **state) {
    (void)state;
    struct pair *pair = pairs;
    uint32_t start = UINT32_MAX - 100, pushed = 0, popped = 0;
    pair->writer.count = pair->writer.credited = pair->reader.count = start;
    ring_credit(&pair->reader);
    while (popped < 1000) {
        for (; ring_has_room(&pair->writer); ring_push(&pair->writer))
            pair->writer.slot->length = pushed++;
        assert_int_equal(pushed - popped, pair->writer.capacity);
        for (const struct slot *slot; (slot = ring_peek(&pair->reader)); ring_step(&pair->reader))
            assert_int_equal(slot->length, popped++);
        ring_credit(&pair->reader);
    }
}

static void absent_readers_hold_up_nobody_else(void **state) {
    (void)state;
    for (int i = 1; i < PAIRS; i++) {
        assert_true(push_chunk(&pairs[i]));
        while (push_chunk(&pairs[i]))
            continue;
    }
    for (int turn = 0; turn < 1000; turn++) {
        assert_true(push_chunk(pairs));
        pop_chunk(pairs);
    }
}

static void light_traffic_touches_few_chunks(void **state) {
    (void)state;
    for (int turn = 0; turn < 12; turn++) {
        assert_true(push_chunk(pairs));
        assert_true(in_use[0] || in_use[1]);
        pop_chunk(pairs);
    }
}

static void chunks_come_back_after_billions_of_short_messages(void **state) {
    (void)state;
    int pushed = 0;
    while (push_chunk(pairs))
        pushed++;
    while (pushed--)
        pop_chunk(pairs);
    pairs->reader.count = pairs->writer.count += 3U << 30;
    ring_credit(&pairs->reader);
    assert_true(push_chunk(pairs));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(slots_keep_their_order_when_the_count_wraps, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(absent_readers_hold_up_nobody_else, set_up, tear_down),
        cmocka_unit_test_setup_teardown(light_traffic_touches_few_chunks, set_up, tear_down),
        cmocka_unit_test_setup_teardown(chunks_come_back_after_billions_of_short_messages, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
