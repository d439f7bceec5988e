/* The predefined operations work through a collective on each family of types, at small and large
 * counts.
 * Ranks: 1 2 3 8 5 */
#include <complex.h>
#include <stdbool.h>
#include <stdint.h>

#include "check.h"

static const int counts[] = {1, 5, 1001, 40003};

/* From 0 to 2, so that no product or sum of a few ranks' is rounded. */
static int brought(int rank, int index) {
    return (rank * (index % 5) + index) % 3;
}

/* combined is what a, from the lower ranks, and b come to. */
#define TRY(c_type, type, op, combined)                                                            \
    for (int size = 0; size < COUNT_OF(counts); size++) {                                          \
        check_case(#op " on %d of " #type, counts[size]);                                          \
        c_type *data = check_allocate(counts[size], sizeof *data);                                 \
        for (int i = 0; i < counts[size]; i++)                                                     \
            data[i] = (c_type)brought(world_rank, i);                                              \
        MPI_Allreduce(MPI_IN_PLACE, data, counts[size], type, op, MPI_COMM_WORLD);                 \
        for (int i = 0; i < counts[size]; i++) {                                                   \
            c_type a = (c_type)brought(0, i);                                                      \
            for (int rank = 1; rank < world_size; rank++) {                                        \
                c_type b = (c_type)brought(rank, i);                                               \
                a = (c_type)(combined);                                                            \
            }                                                                                      \
            CHECK(data[i] == a);                                                                   \
        }                                                                                          \
        free(data);                                                                                \
    }

static void test_arithmetic(void) {
    TRY(int8_t, MPI_INT8_T, MPI_SUM, a + b)
    TRY(short, MPI_SHORT, MPI_PROD, a *b)
    TRY(long, MPI_LONG, MPI_MIN, a < b ? a : b)
    TRY(float, MPI_FLOAT, MPI_MAX, a > b ? a : b)
    TRY(double, MPI_DOUBLE, MPI_PROD, a *b)
    TRY(long double, MPI_LONG_DOUBLE, MPI_SUM, a + b)
    TRY(double complex, MPI_C_DOUBLE_COMPLEX, MPI_SUM, a + b)
}

static void test_logic(void) {
    TRY(int, MPI_INT, MPI_LAND, a &&b)
    TRY(bool, MPI_C_BOOL, MPI_LOR, a || b)
    TRY(unsigned, MPI_UNSIGNED, MPI_LXOR, !a != !b)
    TRY(unsigned char, MPI_BYTE, MPI_BAND, a &b)
    TRY(uint16_t, MPI_UINT16_T, MPI_BOR, a | b)
    TRY(uint64_t, MPI_UINT64_T, MPI_BXOR, a ^ b)
}

/* The pair has padding, and a tie goes to the lowest rank. */
static void test_location(MPI_Op op, int sign, int count) {
    check_case("location of %d extremes", count);
    struct {
        double value;
        int rank;
    } *pairs = check_allocate(count, sizeof *pairs);
    for (int i = 0; i < count; i++) {
        pairs[i].value = brought(world_rank, i);
        pairs[i].rank = world_rank;
    }
    MPI_Allreduce(MPI_IN_PLACE, pairs, count, MPI_DOUBLE_INT, op, MPI_COMM_WORLD);
    for (int i = 0; i < count; i++) {
        int best = 0;
        for (int rank = 1; rank < world_size; rank++)
            best = sign * brought(rank, i) > sign * brought(best, i) ? rank : best;
        CHECK(pairs[i].rank == best && pairs[i].value == brought(best, i));
    }
    free(pairs);
}

int main(void) {
    check_start();
    test_arithmetic();
    test_logic();
    for (int i = 0; i < COUNT_OF(counts); i++) {
        test_location(MPI_MAXLOC, 1, counts[i]);
        test_location(MPI_MINLOC, -1, counts[i]);
    }
    return check_finish();
}
