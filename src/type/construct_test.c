/* What constructors compile to, what they refuse, and what decoding and packing give. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "type/buffer.h"
#include "type/construct.h"
#include "type/decode.h"
#include "type/node.h"
#include "type/pack.h"

#define NAMED(name) datatype_named(DATATYPE_##name)
#define LIST(...) ((const int64_t[]){__VA_ARGS__})
#define INTS(...) ((const int[]){__VA_ARGS__})

static const struct contents_constants constants = {{56, 57}, {121, 122, 123}, -49767, -32766};

static void pairs_are_laid_out_like_c_structs(void **state) {
    (void)state;
    struct pair {
        long double value;
        int index;
    };
    assert_int_equal(NAMED(LONG_DOUBLE_INT)->extent, sizeof(struct pair));
    assert_int_equal(NAMED(LONG_DOUBLE_INT)->size, sizeof(long double) + sizeof(int));
    assert_int_equal(NAMED(SHORT_INT)->true_extent, 8);
    assert_true(NAMED(FLOAT_INT)->dense && NAMED(2DOUBLE_COMPLEX)->dense);
    assert_true(NAMED(DOUBLE_INT)->contiguous && !NAMED(DOUBLE_INT)->dense);
    assert_ptr_equal(datatype_get_value_index(NAMED(LONG), NAMED(INT)), NAMED(LONG_INT));
    assert_null(datatype_get_value_index(NAMED(INT), NAMED(DOUBLE)));
    assert_string_equal(datatype_name(NAMED(C_FLOAT16)), "MPIX_C_FLOAT16");
}

static void a_regular_list_compiles_to_nested_loops(void **state) {
    (void)state;
    int64_t places[20 * 30];
    for (int i = 0; i < 20 * 30; i++)
        places[i] = 7 + i / 30 * 1000 + i % 30 * 3;
    struct datatype *type = NULL;
    assert_false(datatype_indexed_block(20 * 30, 2, places, NAMED(INT), false, &type));
    const struct layout_node *outer = type->layout.node;
    assert_true(outer->kind == NODE_LOOP && outer->count == 20 && outer->stride == 4000);
    const struct layout_node *inner = outer->body.node;
    assert_true(inner->kind == NODE_LOOP && inner->count == 30 && inner->stride == 12);
    assert_true(inner->body.size == 8 && !inner->body.node);
    datatype_release(type);
}

static void a_huge_type_is_cheap_to_make_and_to_seek_in(void **state) {
    (void)state;
    const int64_t side = 1 << 19;
    struct datatype *type = NULL;
    assert_false(datatype_subarray(3, LIST(side, side, side), LIST(side, side - 1, 1),
                                   LIST(0, 0, 5), ORDER_C, NAMED(DOUBLE), true, &type));
    datatype_commit(type);
    struct buffer buffer = buffer_of(NULL, 2, type);
    struct piece piece;
    assert_int_equal(buffer_pieces(&buffer, buffer.size - 3, 3, &piece, 1), 1);
    assert_int_equal(piece.offset, (2 * side * side * side - 2 * side + 5) * 8 + 5);
    assert_int_equal(datatype_get_elements(type, buffer.size - 8), 2 * side * (side - 1) - 1);
    datatype_release(type);
}

static void bad_arguments_are_refused_with_their_cause(void **state) {
    (void)state;
    struct datatype *type = NULL;
    struct datatype *old = NAMED(INT);
    assert_int_equal(datatype_contiguous(-1, old, false, &type), ERROR_COUNT);
    assert_int_equal(datatype_vector(1, -1, 1, old, false, &type), ERROR_ARG);
    assert_int_equal(datatype_indexed(2, LIST(1, -4), LIST(0, 1), old, false, &type), ERROR_ARG);
    assert_string_equal(error_cause(), "array_of_blocklengths[1] is -4");
    assert_int_equal(datatype_subarray(1, LIST(4), LIST(3), LIST(2), ORDER_C, old, false, &type),
                     ERROR_ARG);
    assert_string_equal(error_cause(), "dimension 0 has size 4, subsize 3 and start 2");
    assert_int_equal(datatype_subarray(1, LIST(4), LIST(1), LIST(0), -1, old, false, &type),
                     ERROR_ARG);
    assert_int_equal(datatype_darray(2, 0, 1, LIST(9), INTS(DISTRIBUTE_BLOCK), INTS(4), INTS(2),
                                     ORDER_C, old, false, &type),
                     ERROR_ARG);
    assert_int_equal(datatype_darray(3, 0, 1, LIST(9), INTS(DISTRIBUTE_BLOCK), INTS(5), INTS(2),
                                     ORDER_C, old, false, &type),
                     ERROR_ARG);
    assert_int_equal(datatype_f90_real(34, 1, &type), ERROR_ARG);
    assert_int_equal(datatype_match_size(TYPECLASS_REAL, 5, &type), ERROR_ARG);
    assert_null(type);
}

static void overflow_is_refused(void **state) {
    (void)state;
    const int64_t big = INT64_C(1) << 61;
    struct datatype *type = NULL;
    struct datatype *old = NAMED(DOUBLE);
    assert_int_equal(datatype_contiguous(big, old, true, &type), ERROR_ARG);
    assert_int_equal(datatype_vector(2, 1, big, old, true, &type), ERROR_ARG);
    assert_int_equal(datatype_hvector(big, 1, 0, old, true, &type), ERROR_ARG);
    assert_int_equal(datatype_hindexed_block(2, 1, LIST(-3 * big, 3 * big), old, true, &type),
                     ERROR_ARG);
    assert_int_equal(datatype_resized(old, INT64_MAX, 1, true, &type), ERROR_ARG);
    assert_int_equal(
        datatype_subarray(2, LIST(big, big), LIST(1, 1), LIST(0, 0), ORDER_C, old, true, &type),
        ERROR_ARG);
    assert_null(type);
    int64_t size = 0;
    assert_int_equal(pack_size(big, old, &size), ERROR_COUNT);
    assert_int_equal(datatype_bytes_of_elements(old, big, &size), ERROR_COUNT);
}

static void contents_follow_the_form_of_the_call(void **state) {
    (void)state;
    int integers[8];
    int64_t counts[1];
    struct datatype *types[1];
    struct contents contents = {8, 0, 1, 1, integers, NULL, counts, types};
    for (int large = 0; large < 2; large++) {
        struct datatype *type = NULL;
        assert_false(datatype_darray(2, 1, 1, LIST(9), INTS(DISTRIBUTE_CYCLIC),
                                     INTS(DISTRIBUTE_DFLT_DARG), INTS(2), ORDER_FORTRAN, NAMED(INT),
                                     large, &type));
        struct type_envelope envelope;
        assert_int_equal(datatype_get_envelope(type, false, &envelope), large ? ERROR_TYPE : 0);
        assert_false(datatype_get_envelope(type, true, &envelope));
        assert_true(envelope.integers == 8 - large && envelope.large_counts == large);
        assert_false(datatype_get_contents(type, true, &constants, &contents));
        assert_memory_equal(integers,
                            large ? INTS(2, 1, 1, 122, -49767, 2, 57)
                                  : INTS(2, 1, 1, 9, 122, -49767, 2, 57),
                            envelope.integers * sizeof(int));
        assert_ptr_equal(types[0], NAMED(INT));
        assert_int_equal(datatype_get_contents(type, true, &constants, &(struct contents){0}),
                         ERROR_ARG);
        datatype_release(type);
    }
    assert_int_equal(counts[0], 9);
    assert_int_equal(datatype_get_contents(NAMED(INT), true, &constants, &contents), ERROR_TYPE);
}

static void fortran_kinds_keep_their_handles(void **state) {
    (void)state;
    struct datatype *first = NULL;
    struct datatype *again = NULL;
    assert_false(datatype_f90_complex(7, DATATYPE_UNDEFINED, &first));
    assert_false(datatype_f90_complex(7, DATATYPE_UNDEFINED, &again));
    assert_ptr_equal(first, again);
    assert_true(first->size == 16 && first->committed && first->predefined);
    int integers[2];
    struct contents contents = {.max_integers = 2, .integers = integers};
    assert_false(datatype_get_contents(first, false, &constants, &contents));
    assert_memory_equal(integers, INTS(7, -32766), sizeof integers);
    assert_false(datatype_f90_integer(10, &first));
    assert_int_equal(first->size, 8);
    assert_false(datatype_match_size(TYPECLASS_COMPLEX, 8, &first));
    assert_ptr_equal(first, NAMED(COMPLEX8));
}

static void packing_stops_at_the_end_of_the_buffer(void **state) {
    (void)state;
    int values[2] = {1, 2};
    char packed[10] = {0};
    int64_t position = 3;
    assert_int_equal(pack(values, 2, NAMED(INT), packed, sizeof packed, &position), ERROR_TRUNCATE);
    assert_int_equal(unpack(packed, sizeof packed, &position, values, 2, NAMED(INT)),
                     ERROR_TRUNCATE);
    assert_true(position == 3 && packed[3] == 0 && values[0] == 1);
    position = -1;
    assert_int_equal(pack(values, 1, NAMED(INT), packed, sizeof packed, &position), ERROR_ARG);
}

static void external32_is_big_endian_with_fixed_sizes(void **state) {
    (void)state;
    struct record {
        long number;
        long double real;
        float complex[2];
    } in = {-2, 1.5L, {1, -2}}, out = {0};
    static const unsigned char expected[28] = {0xff, 0xff, 0xff,        0xfe, 0x3f,
                                               0xff, 0x80, [20] = 0x3f, 0x80, [24] = 0xc0};
    struct datatype *type = NULL;
    assert_false(datatype_struct(
        3, LIST(1, 1, 1), LIST(0, offsetof(struct record, real), offsetof(struct record, complex)),
        (struct datatype *[]){NAMED(LONG), NAMED(LONG_DOUBLE), NAMED(C_COMPLEX)}, false, &type));
    datatype_commit(type);
    char packed[sizeof expected];
    int64_t position = 0;
    assert_false(pack_external("external32", &in, 1, type, packed, sizeof packed, &position));
    assert_int_equal(position, sizeof expected);
    assert_memory_equal(packed, expected, sizeof expected);
    position = 0;
    assert_false(unpack_external("external32", packed, sizeof packed, &position, &out, 1, type));
    assert_true(out.number == -2 && out.real == 1.5L && out.complex[1] == -2);
    assert_int_equal(pack_external_size("native", 1, type, &position), ERROR_UNSUPPORTED_DATAREP);
    datatype_release(type);
}

int main(void) {
    datatype_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pairs_are_laid_out_like_c_structs),
        cmocka_unit_test(a_regular_list_compiles_to_nested_loops),
        cmocka_unit_test(a_huge_type_is_cheap_to_make_and_to_seek_in),
        cmocka_unit_test(bad_arguments_are_refused_with_their_cause),
        cmocka_unit_test(overflow_is_refused),
        cmocka_unit_test(contents_follow_the_form_of_the_call),
        cmocka_unit_test(fortran_kinds_keep_their_handles),
        cmocka_unit_test(packing_stops_at_the_end_of_the_buffer),
        cmocka_unit_test(external32_is_big_endian_with_fixed_sizes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
