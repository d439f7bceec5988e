/* Every predefined operation computes what its name says, and a user's sees its own layout.
 * Ranks: 1 3 */
#include <complex.h>

#include "check.h"

enum { COUNT = 3001 };

/* The operands are cast to ctype, and so is the expected result. */
#define CHECK_OP(op, type, ctype, left, right, result)                                             \
    do {                                                                                           \
        check_case("%s on %s", #op, #type);                                                        \
        ctype in = (left), inout = (right);                                                        \
        MPI_Reduce_local(&in, &inout, 1, type, op);                                                \
        CHECK(inout == (ctype)(result));                                                           \
    } while (0)

static void predefined_operations(void) {
    CHECK_OP(MPI_MAX, MPI_SHORT, short, -3, 2, 2);
    CHECK_OP(MPI_MAX, MPI_UNSIGNED, unsigned, -3, 2, -3);
    CHECK_OP(MPI_MIN, MPI_FLOAT, float, -1.5F, 2, -1.5F);
    CHECK_OP(MPI_SUM, MPI_INT64_T, long, 1L << 40, 1, (1L << 40) + 1);
    CHECK_OP(MPI_SUM, MPI_LONG_DOUBLE, long double, 1, 0x1p-60L, 1 + 0x1p-60L);
    CHECK_OP(MPI_SUM, MPI_CHAR, char, 20, 22, 42);
    CHECK_OP(MPI_PROD, MPI_DOUBLE, double, 1.5, -4, -6);
    CHECK_OP(MPI_PROD, MPI_C_DOUBLE_COMPLEX, double complex, 1 + 2 * I, 3 - I, 5 + 5 * I);
    CHECK_OP(MPI_LAND, MPI_INT, int, 4, 2, 1);
    CHECK_OP(MPI_LOR, MPI_C_BOOL, _Bool, 1, 0, 1);
    CHECK_OP(MPI_LXOR, MPI_LONG, long, 4, 2, 0);
    CHECK_OP(MPI_BAND, MPI_BYTE, unsigned char, 12, 10, 8);
    CHECK_OP(MPI_BOR, MPI_AINT, MPI_Aint, 12, 10, 14);
    CHECK_OP(MPI_BXOR, MPI_UINT16_T, unsigned short, 12, 10, 6);
}

/* The two highest ranks tie for the maximum of each element. */
static void locations(void) {
    check_case("locations");
    static struct {
        double value;
        int rank;
    } mine[COUNT], highest[COUNT], lowest[COUNT];
    int first_highest = world_size > 1 ? world_size - 2 : 0;
    for (int i = 0; i < COUNT; i++) {
        mine[i].value = i + (world_rank < first_highest ? world_rank : first_highest);
        mine[i].rank = world_rank;
    }
    MPI_Allreduce(mine, highest, COUNT, MPI_DOUBLE_INT, MPI_MAXLOC, MPI_COMM_WORLD);
    MPI_Allreduce(mine, lowest, COUNT, MPI_DOUBLE_INT, MPI_MINLOC, MPI_COMM_WORLD);
    MPI_Reduce_local(lowest, mine, COUNT, MPI_DOUBLE_INT, MPI_MINLOC);
    for (int i = 0; i < COUNT; i++) {
        CHECK(highest[i].value == i + first_highest && highest[i].rank == first_highest);
        CHECK(mine[i].value == i && mine[i].rank == 0);
    }
}

struct digits {
    long value;
    int untouched;
    int scale;
};

static MPI_Datatype digits_type;

/* Writes one number after the other, which is associative but not commutative. */
static void concatenate(void *in, void *inout, int *count, MPI_Datatype *type) {
    CHECK(*type == digits_type);
    const struct digits *left = in;
    struct digits *right = inout;
    for (int i = 0; i < *count; i++) {
        right[i].value += left[i].value * right[i].scale;
        right[i].scale *= left[i].scale;
    }
}

static void user_operation(void) {
    check_case("a user's operation");
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, sizeof(long) + sizeof(int)},
                           (MPI_Datatype[]){MPI_LONG, MPI_INT}, &digits_type);
    MPI_Type_commit(&digits_type);
    MPI_Op op;
    MPI_Op_create(concatenate, 0, &op);
    int commutative = 1;
    MPI_Op_commutative(op, &commutative);
    CHECK(!commutative);
    static struct digits digits[COUNT];
    for (int i = 0; i < COUNT; i++)
        digits[i] = (struct digits){(i + world_rank) % 10, world_rank, 10};
    MPI_Allreduce(MPI_IN_PLACE, digits, COUNT, digits_type, op, MPI_COMM_WORLD);
    for (int i = 0; i < COUNT; i++) {
        long expected = 0;
        for (int rank = 0; rank < world_size; rank++)
            expected = 10 * expected + (i + rank) % 10;
        CHECK_EQUAL(digits[i].value, expected);
        CHECK_EQUAL(digits[i].untouched, world_rank);
    }
    MPI_Op_free(&op);
}

static void undefined_pairs(void) {
    check_case("undefined pairs");
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    struct digits in = {0};
    struct digits out = {0};
    CHECK_ERROR(MPI_Allreduce(&in, &out, 1, MPI_DOUBLE, MPI_BAND, MPI_COMM_WORLD), MPI_ERR_OP);
    CHECK_ERROR(MPI_Allreduce(&in, &out, 1, MPI_INT, MPI_MAXLOC, MPI_COMM_WORLD), MPI_ERR_OP);
    CHECK_ERROR(MPI_Allreduce(&in, &out, 1, MPI_INT, MPI_REPLACE, MPI_COMM_WORLD), MPI_ERR_OP);
    CHECK_ERROR(MPI_Allreduce(&in, &out, 1, digits_type, MPI_SUM, MPI_COMM_WORLD), MPI_ERR_OP);
}

int main(void) {
    check_start();
    predefined_operations();
    locations();
    user_operation();
    undefined_pairs();
    MPI_Type_free(&digits_type);
    return check_finish();
}
