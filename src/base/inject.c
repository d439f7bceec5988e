#include "base/inject.h"

#ifdef MUSTER_INJECT

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/compiler.h"
#include "base/numbers.h"
#include "base/variable.h"

enum mark {
    MARK_DELAY,
    MARK_SHORTEN,
    MARK_REFUSAL,
    MARK_LOWER,
    MARK_PROLONG,
    MARK_NO_MEMORY,
    MARKS
};

static uint64_t seed, rank;
static uint64_t odds[MARKS]; /* a mark acts once in so many times; never with 0 */

__attribute__((constructor)) static void read_variables(void) {
    static const uint64_t choices[MARK_NO_MEMORY][4] = {
        [MARK_DELAY] = {30, 200, 200, 2000}, [MARK_SHORTEN] = {0, 2, 4, 30},
        [MARK_REFUSAL] = {0, 2, 30, 500},    [MARK_LOWER] = {0, 1, 1, 1},
        [MARK_PROLONG] = {0, 1, 1, 1},
    };
    seed = (uint64_t)variable_number("CHECK_INJECT", 0);
    rank = (uint64_t)variable_number("PMI_RANK", 0);
    for (int mark = 0; seed && mark < MARK_NO_MEMORY; mark++)
        odds[mark] = choices[mark][scramble(scramble(seed) + mark) % 4];
    odds[MARK_NO_MEMORY] = (uint64_t)variable_number("CHECK_ALLOCATIONS", 0);
}

static uint64_t roll(uint64_t sides) {
    static _Thread_local uint64_t rolls;
    return scramble(scramble(scramble(seed) + rank) + ++rolls) % sides;
}

static bool strikes(enum mark mark) {
    return odds[mark] && roll(odds[mark]) == 0;
}

void inject_delay(void) {
    if (!strikes(MARK_DELAY))
        return;
    int error = errno;
    uint64_t way = roll(16);
    if (way == 0)
        usleep(roll(2 << roll(11)));
    else if (way < 6)
        sched_yield();
    else
        for (int64_t end = clock_now() + (int64_t)roll(64 << roll(10)); clock_now() < end;)
            cpu_relax();
    errno = error;
}

int64_t inject_shorten(int64_t length) {
    return length > 1 && strikes(MARK_SHORTEN) ? 1 + (int64_t)roll(min64(length, 2 << roll(20)))
                                               : length;
}

void inject_shorten_parts(struct iovec *parts, size_t *count) {
    if (!strikes(MARK_SHORTEN))
        return;
    *count = 1 + roll(*count);
    parts[*count - 1].iov_len = inject_shorten((int64_t)parts[*count - 1].iov_len);
}

void inject_shuffle(void *items, int64_t count, size_t size) {
    if (count < 2 || !strikes(MARK_SHORTEN))
        return;
    char *first = items, *other = first + (1 + roll(count - 1)) * size, spare[64];
    memcpy(spare, first, size);
    memcpy(first, other, size);
    memcpy(other, spare, size);
}

int64_t inject_lower(int64_t limit, int64_t least) {
    uint64_t halvings = odds[MARK_LOWER] ? scramble(seed + (uint64_t)limit) % 12 : 0;
    return max64(limit >> halvings, least);
}

int64_t inject_prolong(int64_t nanoseconds) {
    return odds[MARK_PROLONG] ? 3600 * SECONDS : nanoseconds;
}

bool inject_refusal(void) {
    return strikes(MARK_REFUSAL);
}

bool inject_no_memory(void) {
    bool fails = strikes(MARK_NO_MEMORY);
    if (fails)
        errno = ENOMEM;
    return fails;
}

#endif
