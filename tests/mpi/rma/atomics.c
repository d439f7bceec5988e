/* Accumulates, fetches and swaps are atomic against each other in any mix, and keep their order.
 * Ranks: 2 4 */
#include <stdint.h>

#include "window.h"

enum { WORDS = 64, RUNS = 12, SINGLES = 100 };

/* Runs of single updates are long enough for the target to go over to CPU atomics, and the long
 * and scattered ones that follow make it go back. */
static void single_and_long_updates_lose_nothing(const struct window *window) {
    int64_t ones[WORDS], before = 0, last = -1;
    MPI_Aint start = window->starts[0];
    MPI_Datatype every_other;
    MPI_Type_vector(WORDS / 2, 1, 2, MPI_INT64_T, &every_other);
    MPI_Type_commit(&every_other);
    for (int i = 0; i < WORDS; i++)
        ones[i] = 1;
    MPI_Win_lock_all(0, window->handle);
    for (int run = 0; run < RUNS; run++) {
        for (int i = 0; i < SINGLES; i++)
            MPI_Accumulate(ones, 1, MPI_INT64_T, 0, start, 1, MPI_INT64_T, MPI_SUM, window->handle);
        MPI_Accumulate(ones, WORDS, MPI_INT64_T, 0, start, WORDS, MPI_INT64_T, MPI_SUM,
                       window->handle);
        MPI_Accumulate(ones, WORDS / 2, MPI_INT64_T, 0, start, 1, every_other, MPI_SUM,
                       window->handle);
        MPI_Fetch_and_op(ones, &before, MPI_INT64_T, 0, start, MPI_SUM, window->handle);
        MPI_Win_flush_local(0, window->handle);
        CHECK(before >= last + SINGLES + 3);
        last = before;
    }
    window_meet(window);
    const int64_t *sums = window->base;
    for (int i = 0; i < WORDS && world_rank == 0; i++)
        CHECK_EQUAL(sums[i], world_size * RUNS * (i == 0 ? SINGLES + 3 : i % 2 ? 1 : 2));
    MPI_Win_unlock_all(window->handle);
    MPI_Type_free(&every_other);
}

static void swaps_count_without_gaps(const struct window *window) {
    int guess = 0;
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window->handle);
    for (int wins = 0; wins < SINGLES;) {
        int new = guess + 1, found = -1;
        MPI_Compare_and_swap(&new, &guess, &found, MPI_INT, 0, window->starts[0], window->handle);
        MPI_Win_flush(0, window->handle);
        wins += found == guess;
        guess = found == guess ? new : found;
    }
    window_meet(window);
    if (world_rank == 0)
        CHECK_EQUAL(*(int *)window->base, world_size * SINGLES);
    MPI_Win_unlock_all(window->handle);
}

/* Doubles take the CPU's compare-and-swap loop; the short and the unaligned word take none. */
static void other_widths_add_up(const struct window *window) {
    enum { SHORT_AT = 8, FLOAT_AT = 12, UNALIGNED_AT = 17 };
    const double real = 0.5;
    const float small_real = 2;
    const short narrow = 3;
    const int64_t wide = INT64_C(1) << 33;
    MPI_Aint start = window->starts[0];
    MPI_Win win = window->handle;
    MPI_Win_fence(0, win);
    for (int i = 0; i < SINGLES; i++)
        MPI_Accumulate(&real, 1, MPI_DOUBLE, 0, start, 1, MPI_DOUBLE, MPI_SUM, win);
    for (int i = 0; i < SINGLES; i++)
        MPI_Accumulate(&small_real, 1, MPI_FLOAT, 0, start + FLOAT_AT, 1, MPI_FLOAT, MPI_SUM, win);
    for (int i = 0; i < SINGLES; i++) {
        MPI_Accumulate(&narrow, 1, MPI_SHORT, 0, start + SHORT_AT, 1, MPI_SHORT, MPI_SUM, win);
        MPI_Accumulate(&wide, 1, MPI_INT64_T, 0, start + UNALIGNED_AT, 1, MPI_INT64_T, MPI_SUM,
                       win);
    }
    MPI_Win_fence(0, win);
    if (world_rank != 0)
        return;
    const char *base = window->base;
    int total = world_size * SINGLES;
    int64_t unaligned = 0;
    memcpy(&unaligned, base + UNALIGNED_AT, sizeof unaligned);
    CHECK(*(const double *)base == real * total);
    CHECK(*(const float *)(base + FLOAT_AT) == small_real * total);
    CHECK_EQUAL(*(const short *)(base + SHORT_AT), narrow * total);
    CHECK_EQUAL(unaligned, wide * total);
}

static void updates_keep_their_order(const struct window *window) {
    int values[2 * SINGLES], before[2 * SINGLES], last = -1;
    MPI_Aint start = window->starts[next_rank()];
    MPI_Win_lock(MPI_LOCK_SHARED, next_rank(), 0, window->handle);
    for (int i = 0; i < COUNT_OF(values); i++) {
        values[i] = i + 1;
        MPI_Fetch_and_op(&values[i], &before[i], MPI_INT, next_rank(), start, MPI_REPLACE,
                         window->handle);
    }
    MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, &last, 1, MPI_INT, next_rank(), start, 1,
                       MPI_INT, MPI_NO_OP, window->handle);
    MPI_Win_unlock(next_rank(), window->handle);
    for (int i = 0; i < COUNT_OF(values); i++)
        CHECK_EQUAL(before[i], i);
    CHECK_EQUAL(last, COUNT_OF(values));
}

static void pairs_keep_their_winner(const struct window *window) {
    struct pair {
        double value;
        int index;
    } own[2] = {{1 + world_rank, world_rank}, {100 - world_rank, world_rank}};
    MPI_Win_fence(0, window->handle);
    MPI_Accumulate(own, 2, MPI_DOUBLE_INT, 0, window->starts[0], 2, MPI_DOUBLE_INT, MPI_MAXLOC,
                   window->handle);
    MPI_Win_fence(0, window->handle);
    const struct pair *best = window->base;
    if (world_rank == 0) {
        CHECK(best[0].value == world_size && best[0].index == world_size - 1);
        CHECK(best[1].value == 100 && best[1].index == 0);
    }
}

int main(void) {
    check_start();
    ON_EACH_KIND(single_and_long_updates_lose_nothing, WORDS * sizeof(int64_t));
    ON_EACH_KIND(swaps_count_without_gaps, sizeof(int));
    ON_EACH_KIND(other_widths_add_up, 32);
    ON_EACH_KIND(updates_keep_their_order, sizeof(int));
    ON_EACH_KIND(pairs_keep_their_winner, 32);
    return check_finish();
}
