/* Every kernel against scalar code, and user operations on awkward data. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "base/lock.h"
#include "base/numbers.h"
#include "type/basic.h"
#include "type/construct.h"
#include "type/cpu.h"
#include "type/half.h"
#include "type/reduce.h"

enum { COUNT = 150, ROOM = COUNT * 32 + 1 };

typedef unsigned __int128 bits;

static uint64_t random_state;

static uint64_t random_word(void) {
    return scramble(++random_state);
}

/* Integers go through 128 bits, whose low bytes come first on the machines that we run on. */
static bits load_integer(const char *from, enum format format) {
    int size = format_size(format);
    bits value = format <= FORMAT_INT128 && (from[size - 1] & 0x80) ? ~(bits)0 : 0;
    memcpy(&value, from, size);
    return value;
}

static void store_number(char *to, enum format format, double value) {
    if (format == FORMAT_HALF || format == FORMAT_BFLOAT)
        memcpy(to, &(uint16_t){(format == FORMAT_HALF ? half_of_float : bfloat_of_float)(value)},
               2);
    else if (format == FORMAT_FLOAT)
        memcpy(to, &(float){value}, 4);
    else if (format == FORMAT_DOUBLE)
        memcpy(to, &value, 8);
    else if (format == FORMAT_LONG_DOUBLE)
        store_long_double(to, value);
    else if (format == FORMAT_QUAD)
        memcpy(to, &(quad){value}, 16);
    else
        memcpy(to, &(__int128){(__int128)value}, format_size(format));
}

static bits combine_integers(enum op_number op, bits a, bits b) {
    bool greater = (__int128)a > (__int128)b;
    bits results[] = {[OP_MAX] = greater ? a : b, [OP_MIN] = greater ? b : a, [OP_SUM] = a + b,
                      [OP_PROD] = a * b,          [OP_LAND] = a && b,         [OP_BAND] = a & b,
                      [OP_LOR] = a || b,          [OP_BOR] = a | b,           [OP_LXOR] = !a != !b,
                      [OP_BXOR] = a ^ b};
    return results[op];
}

/* One element of each operand, and of the expected result. */
struct element {
    char *left, *right, *result;
};

static void make_integer(struct element at, enum op_number op, enum format format) {
    for (int side = 0; side < 2; side++) {
        bits value = random_word() % 4 ? (bits)random_word() << 64 | random_word() : 0;
        memcpy(side ? at.right : at.left, &value, format_size(format));
    }
    bits result =
        combine_integers(op, load_integer(at.left, format), load_integer(at.right, format));
    memcpy(at.result, &result, format_size(format));
}

/* Small whole numbers, on which every format's arithmetic is exact. */
static double small_number(void) {
    return (double)(random_word() % 15) - 7;
}

static void make_two_numbers(struct element at, enum op_number op, enum format first,
                             enum format second, bool complex) {
    double a = small_number(), b = small_number(), c = small_number(), d = small_number();
    bool left_wins = op == OP_MAX || op == OP_MAXLOC ? a > c : a < c;
    double result[2] = {left_wins ? a : c, left_wins || (a == c && b < d) ? b : d};
    if (op == OP_SUM || op == OP_PROD) {
        result[0] = op == OP_SUM ? a + c : complex ? a * c - b * d : a * c;
        result[1] = op == OP_SUM ? b + d : a * d + b * c;
    }
    for (int i = 0; i < (second ? 2 : 1); i++) {
        int offset = i * format_size(first);
        store_number(at.left + offset, i ? second : first, i ? b : a);
        store_number(at.right + offset, i ? second : first, i ? d : c);
        store_number(at.result + offset, i ? second : first, result[i]);
    }
}

static void make_element(struct element at, enum op_number op, const struct basic *basic) {
    bool complex = basic->family == FAMILY_COMPLEX;
    if (basic->family == FAMILY_PAIR)
        make_two_numbers(at, op, basics[basic->value].format, basics[basic->index].format, false);
    else if (complex || basic->family == FAMILY_REAL)
        make_two_numbers(at, op, basic->format, complex ? basic->format : FORMAT_NONE, complex);
    else
        make_integer(at, op, basic->format);
}

static bool is_defined(enum op_number op, const struct basic *basic) {
    switch (basic->family) {
    case FAMILY_INTEGER:
        return op <= OP_BXOR;
    case FAMILY_LOGICAL:
        return op == OP_LAND || op == OP_LOR || op == OP_LXOR;
    case FAMILY_REAL:
        return op <= OP_PROD;
    case FAMILY_COMPLEX:
        return op == OP_SUM || op == OP_PROD;
    case FAMILY_PAIR:
        return (op == OP_MINLOC || op == OP_MAXLOC) &&
               basics[basic->value].family != FAMILY_COMPLEX;
    default:
        return false;
    }
}

/* The operands start at odd addresses, and the result goes beside them or over either. */
static void check_kernel(const struct reduction *reduction, enum op_number op) {
    static char left[ROOM], right[ROOM], expected[ROOM], out[ROOM];
    int64_t size = reduction->type->size;
    for (int64_t at = 1; at < COUNT * size; at += size)
        make_element((struct element){left + at, right + at, expected + at}, op,
                     basic_of(reduction->type));
    for (int64_t count = 0; count < COUNT; count += 1 + count / 4) {
        for (int over = 0; over < 3; over++) {
            const char *before = over == 1 ? left : right;
            int64_t length = count * size;
            memcpy(out, before, ROOM);
            reduction_apply(reduction, out + 1, (over == 1 ? out : left) + 1,
                            (over == 2 ? out : right) + 1, length);
            if (memcmp(out + 1, expected + 1, length) != 0 ||
                memcmp(out + 1 + length, before + 1 + length, ROOM - 1 - length) != 0)
                fail_msg("operation %d on %d of %s with vectors %d", op, (int)count,
                         datatype_name(reduction->type), cpu_vectors);
        }
    }
}

static void every_kernel_agrees_with_scalar_code(void **state) {
    (void)state;
    for (int vectors = cpu_vectors; vectors >= VECTORS_BASELINE; vectors--) {
        cpu_vectors = vectors;
        for (enum datatype_number number = 0; number < DATATYPE_LB; number++) {
            for (enum op_number op = 0; op < OP_PREDEFINED_COUNT; op++) {
                struct reduction reduction;
                enum error error =
                    reduction_prepare(&reduction, op_named(op), datatype_named(number));
                assert_int_equal(error, is_defined(op, &basics[number]) ? ERROR_NONE : ERROR_OP);
                if (!error)
                    check_kernel(&reduction, op);
            }
        }
    }
    cpu_start();
}

static void complex_products_are_rounded_alike_wherever_the_data_is_cut(void **state) {
    (void)state;
    double left[2 * COUNT], right[2 * COUNT], whole[2 * COUNT];
    for (int i = 0; i < 2 * COUNT; i++) {
        left[i] = (double)random_word() / 3;
        right[i] = 7 / (double)random_word();
    }
    struct reduction reduction;
    assert_false(
        reduction_prepare(&reduction, op_named(OP_PROD), datatype_named(DATATYPE_DOUBLE_COMPLEX)));
    reduction_apply(&reduction, whole, left, right, sizeof whole);
    for (int i = 0; i < 2 * COUNT; i += 2)
        reduction_apply(&reduction, right + i, left + i, right + i, reduction.unit);
    assert_memory_equal(whole, right, sizeof whole);
}

static void halves_round_to_the_nearest_and_ties_to_even(void **state) {
    (void)state;
    assert_true(float_of_half(0x3c00) == 1 && float_of_half(0x8001) == -0x1p-24F);
    assert_true(float_of_half(0x7bff) == 65504 && __builtin_isinf(float_of_half(0x7c00)));
    for (int half = 0; half < 0x7bff; half++) {
        float middle = (float_of_half(half) + float_of_half(half + 1)) / 2;
        assert_int_equal(half_of_float(-float_of_half(half)), half | 0x8000);
        assert_int_equal(half_of_float(middle), half + half % 2);
        assert_int_equal(half_of_float(float_of_bits(bits_of_float(middle) + 1)), half + 1);
    }
    assert_int_equal(half_of_float(65520), 0x7c00);
    assert_true(__builtin_isnan(float_of_half(half_of_float(__builtin_nanf("")))));
    assert_int_equal(bfloat_of_float(257), 0x4380);
    assert_int_equal(bfloat_of_float(259), 0x4382);
}

static void only_one_sided_calls_replace(void **state) {
    (void)state;
    struct reduction reduction;
    int origin = 1, target = 2;
    struct datatype *type = datatype_named(DATATYPE_INT);
    assert_false(reduction_prepare_accumulate(&reduction, op_named(OP_NO_OP), type));
    reduction_apply(&reduction, &target, &origin, &target, sizeof target);
    assert_int_equal(target, 2);
    assert_false(reduction_prepare_accumulate(&reduction, op_named(OP_REPLACE), type));
    reduction_apply(&reduction, &target, &origin, &target, sizeof target);
    assert_int_equal(target, 1);
}

/* For datatypes whose element is one int. */
static void subtract(const struct op *op, void *in, void *inout, int64_t count,
                     struct datatype *type) {
    (void)op;
    assert_false(lock_taken);
    for (int64_t i = 0; i < count; i++) {
        int64_t offset = type->true_lower_bound + i * type->extent;
        int *a = (int *)((intptr_t)in + offset);
        int *b = (int *)((intptr_t)inout + offset);
        assert_int_equal(((uintptr_t)a | (uintptr_t)b) % _Alignof(int), 0);
        *b = *a - *b;
    }
}

static void check_user_op(const struct reduction *reduction, int count, int misalignment) {
    for (int over = 0; over < 3; over++) {
        _Alignas(int) char data[3][COUNT * sizeof(int) + sizeof(int)] = {0};
        char *left = data[0] + misalignment;
        char *right = data[1] + misalignment;
        char *out = data[over] + misalignment;
        for (int i = 0; i < count; i++) {
            store_number(left + 4 * i, FORMAT_INT32, 5 * i);
            store_number(right + 4 * i, FORMAT_INT32, i + 1);
        }
        reduction_apply(reduction, out, left, right, count * sizeof(int));
        for (int i = 0; i < count; i++) {
            assert_int_equal((int)load_integer(out + 4 * i, FORMAT_INT32), 4 * i - 1);
            assert_true(out == left || (int)load_integer(left + 4 * i, FORMAT_INT32) == 5 * i);
            assert_true(out == right || (int)load_integer(right + 4 * i, FORMAT_INT32) == i + 1);
        }
    }
}

static void a_user_op_sees_aligned_unpacked_data_without_the_lock(void **state) {
    (void)state;
    lock_enable();
    struct op *op = op_create(NULL, subtract, false);
    struct datatype *shifted = NULL;
    assert_false(datatype_hindexed_block(1, 1, &(int64_t){1000}, datatype_named(DATATYPE_INT),
                                         false, &shifted));
    for (int64_t extent = -12; extent <= 12; extent += 8) {
        struct datatype *type = NULL;
        assert_false(datatype_resized(shifted, 1000, extent, false, &type));
        datatype_commit(type);
        struct reduction reduction;
        assert_false(reduction_prepare(&reduction, op, type));
        for (int misalignment = 0; misalignment < 2; misalignment++) {
            check_user_op(&reduction, 1, misalignment);
            check_user_op(&reduction, COUNT, misalignment);
        }
        datatype_release(type);
    }
    assert_true(lock_taken);
    datatype_release(shifted);
    op_release(op);
}

static void tally(const struct op *op, void *in, void *inout, int64_t count,
                  struct datatype *type) {
    (void)op, (void)in, (void)type;
    assert_in_range(count, 1, INT_MAX);
    *(int64_t *)inout += count;
}

/* With an extent of 0, every call gets the same address. */
static void a_user_op_never_gets_more_than_an_int_can_count(void **state) {
    (void)state;
    struct op *op = op_create(NULL, tally, true);
    struct datatype *type = NULL;
    assert_false(datatype_resized(datatype_named(DATATYPE_INT64_T), 0, 0, false, &type));
    datatype_commit(type);
    int64_t in = 0, total = 0;
    assert_false(reduce_local(&in, &total, INT64_C(5) << 30, type, op));
    assert_int_equal(total, INT64_C(5) << 30);
    datatype_release(type);
    op_release(op);
}

int main(void) {
    datatype_start();
    op_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kernel_agrees_with_scalar_code),
        cmocka_unit_test(complex_products_are_rounded_alike_wherever_the_data_is_cut),
        cmocka_unit_test(halves_round_to_the_nearest_and_ties_to_even),
        cmocka_unit_test(only_one_sided_calls_replace),
        cmocka_unit_test(a_user_op_sees_aligned_unpacked_data_without_the_lock),
        cmocka_unit_test(a_user_op_never_gets_more_than_an_int_can_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
