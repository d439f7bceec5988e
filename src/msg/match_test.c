/* Matching gives what a plain search in order would, at any depth. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/numbers.h"
#include "msg/match.h"

enum { CAPACITY = 600, OPERATIONS = 200000 };

static uint64_t draws;

static int draw(int limit) {
    return (int)(scramble(++draws) % (uint64_t)limit);
}

static struct match_key draw_key(bool wildcards) {
    struct match_key key = {draw(6), draw(40)};
    if (draw(8) == 0)
        key.tag = -100 - draw(2);
    if (wildcards && draw(6) == 0)
        key.rank = RANK_ANY;
    if (wildcards && draw(6) == 0)
        key.tag = TAG_ANY;
    return key;
}

static struct match_entry *search_plainly(struct match_queue *queue, struct match_key key,
                                          bool holds_receives) {
    for (struct link *link = queue->order.next; link != &queue->order; link = link->next) {
        struct match_entry *entry = (struct match_entry *)link;
        struct match_key receive = holds_receives ? entry->key : key;
        struct match_key message = holds_receives ? key : entry->key;
        if ((receive.rank == RANK_ANY || receive.rank == message.rank) &&
            (receive.tag == TAG_ANY ? message.tag >= 0 : receive.tag == message.tag))
            return entry;
    }
    return NULL;
}

/* The queue fills and empties in waves, so that its indexes come and go. */
static void compare_with_a_plain_search(bool holds_receives) {
    static struct match_message entries[CAPACITY];
    bool queued[CAPACITY] = {0};
    struct match_queue queue;
    int matches = 0;
    match_open(&queue);
    for (int operation = 0; operation < OPERATIONS; operation++) {
        bool filling = operation / 5000 % 2 == 0;
        int index = draw(CAPACITY);
        struct match_entry *found = queued[index] ? &entries[index].entry : NULL;
        if (!found && draw(20) < (filling ? 16 : 1)) {
            match_append(&queue, &entries[index].entry, draw_key(holds_receives));
            queued[index] = true;
            continue;
        }
        if (draw(10)) { /* else it is cancelled */
            struct match_key key = draw_key(!holds_receives);
            found = holds_receives ? (struct match_entry *)match_find_receive(&queue, key)
                                   : (struct match_entry *)match_find_message(&queue, key);
            assert_ptr_equal(found, search_plainly(&queue, key, holds_receives));
        }
        if (!found || (filling && draw(2)))
            continue;
        if (holds_receives)
            match_remove_receive(&queue, (struct match_receive *)found);
        else
            match_remove_message(&queue, (struct match_message *)found);
        queued[(struct match_message *)found - entries] = false;
        matches++;
    }
    match_close(&queue);
    assert_true(matches > OPERATIONS / 10);
}

static void a_message_finds_the_oldest_receive_that_takes_it(void **state) {
    (void)state;
    compare_with_a_plain_search(true);
}

static void a_receive_finds_the_oldest_message_that_it_takes(void **state) {
    (void)state;
    compare_with_a_plain_search(false);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_finds_the_oldest_receive_that_takes_it),
        cmocka_unit_test(a_receive_finds_the_oldest_message_that_it_takes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
