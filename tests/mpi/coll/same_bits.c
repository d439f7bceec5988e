/* A floating-point sum has the same bits on every rank and on every run, whoever arrives first and
 * wherever the buffers lie.
 * Ranks: 2 3 8 5 */
#include <math.h>
#include <unistd.h>

#include "collective.h"

enum { REPEATS = 3 };

/* Of widely different sizes, so that each order of adding rounds differently. */
static double term(int rank, int index) {
    unsigned hash = (rank * 7919U + index) * 2654435761U;
    return ((double)(hash >> 8) / 3 - 2e6) * (1 << hash % 29);
}

static void check_is_near_sum(const double *sums, int count) {
    for (int i = 0; i < count; i++) {
        double sum = 0, scale = 0;
        for (int rank = 0; rank < world_size; rank++) {
            sum += term(rank, i);
            scale += fabs(term(rank, i));
        }
        CHECK(fabs(sums[i] - sum) <= scale * 1e-14);
    }
}

static void test(int count) {
    size_t bytes = count * sizeof(double);
    double *terms = check_allocate(bytes, 1), *room = check_allocate(count + REPEATS, sizeof *room);
    double *firsts[ROUNDS];
    for (int i = 0; i < count; i++)
        terms[i] = term(world_rank, i);
    for (int repeat = 0; repeat < REPEATS; repeat++)
        for (enum round round = 0; round < ROUNDS; round++) {
            check_case("%d doubles, round %d, repeat %d", count, round, repeat);
            double *sums = room + (repeat + world_rank) % REPEATS;
            if (world_rank == repeat * (world_size - 1) / (REPEATS - 1))
                usleep(300);
            COLLECTIVE(round, Allreduce, allreduce, terms, sums, count, MPI_DOUBLE, MPI_SUM,
                       MPI_COMM_WORLD);
            if (repeat == 0) {
                check_is_near_sum(sums, count);
                firsts[round] = memcpy(check_allocate(bytes, 1), sums, bytes);
                MPI_Bcast(firsts[round], count, MPI_DOUBLE, 0, MPI_COMM_WORLD);
            }
            CHECK(memcmp((char *)sums, (char *)firsts[round], bytes) == 0);
        }
    for (int round = 0; round < ROUNDS; round++)
        free(firsts[round]);
    free(terms);
    free(room);
}

int main(void) {
    check_start();
    static const int counts[] = {1, 4, 7, 100, 3001, 70001};
    for (int i = 0; i < COUNT_OF(counts); i++)
        test(counts[i]);
    return check_finish();
}
