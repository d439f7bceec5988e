/* Every datatype constructor has the right bounds, selects the right data on either side of a
 * message, and can be decoded.
 * Ranks: 1 2 */
#include "check.h"

enum { CELLS = 24, MAX_SELECTED = 8, UNTOUCHED = -1 };

#define INTS(...) ((int[]){__VA_ARGS__})
#define BYTES(cells) ((cells) * (MPI_Aint)sizeof(int))

/* All of it counts in ints. */
struct expected {
    int combiner, lower_bound, extent, count;
    int selected[MAX_SELECTED];
};

static void shift(const int *out, int out_count, MPI_Datatype out_type, int *in, int in_count,
                  MPI_Datatype in_type, MPI_Status *status) {
    MPI_Sendrecv(out, out_count, out_type, (world_rank + 1) % world_size, 0, in, in_count, in_type,
                 (world_rank + world_size - 1) % world_size, 0, MPI_COMM_WORLD, status);
}

static void check_messages(MPI_Datatype type, const struct expected *expected) {
    int cells[CELLS];
    int listed[MAX_SELECTED] = {0};
    for (int i = 0; i < CELLS; i++)
        cells[i] = i;
    shift(cells, 1, type, listed, MAX_SELECTED, MPI_INT, MPI_STATUS_IGNORE);
    for (int i = 0; i < expected->count; i++)
        CHECK_EQUAL(listed[i], expected->selected[i]);

    /* One int short of a whole element. */
    MPI_Status status;
    int count = 0;
    memset(cells, UNTOUCHED, sizeof cells);
    shift(listed, expected->count - 1, MPI_INT, cells, 1, type, &status);
    MPI_Get_count(&status, type, &count);
    CHECK_EQUAL(count, MPI_UNDEFINED);
    MPI_Get_elements(&status, type, &count);
    CHECK_EQUAL(count, expected->count - 1);
    for (int i = 0; i < count; i++) {
        CHECK_EQUAL(cells[listed[i]], listed[i]);
        cells[listed[i]] = UNTOUCHED;
    }
    for (int i = 0; i < CELLS; i++)
        CHECK_EQUAL(cells[i], UNTOUCHED);
}

static void check_type(const char *name, MPI_Datatype type, struct expected expected) {
    check_case("%s", name);
    MPI_Aint lower_bound = 0;
    MPI_Aint extent = 0;
    MPI_Type_get_extent(type, &lower_bound, &extent);
    CHECK_EQUAL(lower_bound, BYTES(expected.lower_bound));
    CHECK_EQUAL(extent, BYTES(expected.extent));
    int size = 0;
    MPI_Type_size(type, &size);
    CHECK_EQUAL(size, BYTES(expected.count));
    int envelope[4];
    MPI_Type_get_envelope(type, &envelope[0], &envelope[1], &envelope[2], &envelope[3]);
    CHECK_EQUAL(envelope[3], expected.combiner);
    MPI_Type_commit(&type);
    check_messages(type, &expected);
    MPI_Type_free(&type);
    CHECK(type == MPI_DATATYPE_NULL);
}

static void regular_types(void) {
    MPI_Datatype type;
    MPI_Type_contiguous(3, MPI_INT, &type);
    check_type("contiguous", type, (struct expected){MPI_COMBINER_CONTIGUOUS, 0, 3, 3, {0, 1, 2}});
    MPI_Type_create_hvector(2, 1, BYTES(7), MPI_INT, &type);
    check_type("hvector", type, (struct expected){MPI_COMBINER_HVECTOR, 0, 8, 2, {0, 7}});

    MPI_Datatype vector;
    MPI_Datatype copy;
    MPI_Type_vector(2, 2, 5, MPI_INT, &vector);
    MPI_Type_dup(vector, &copy);
    MPI_Type_create_resized(vector, BYTES(-1), BYTES(3), &type);
    check_type("vector", vector, (struct expected){MPI_COMBINER_VECTOR, 0, 7, 4, {0, 1, 5, 6}});
    check_type("dup", copy, (struct expected){MPI_COMBINER_DUP, 0, 7, 4, {0, 1, 5, 6}});
    check_type("resized", type, (struct expected){MPI_COMBINER_RESIZED, -1, 3, 4, {0, 1, 5, 6}});
}

static void listed_types(void) {
    MPI_Datatype type;
    MPI_Aint places[] = {BYTES(9), BYTES(20), BYTES(2)};
    MPI_Type_indexed(3, INTS(2, 0, 1), INTS(9, 20, 2), MPI_INT, &type);
    check_type("indexed", type, (struct expected){MPI_COMBINER_INDEXED, 2, 9, 3, {9, 10, 2}});
    MPI_Type_create_hindexed(3, INTS(1, 0, 2), places, MPI_INT, &type);
    check_type("hindexed", type, (struct expected){MPI_COMBINER_HINDEXED, 2, 8, 3, {9, 2, 3}});
    MPI_Type_create_indexed_block(2, 2, INTS(4, 1), MPI_INT, &type);
    check_type("indexed block", type,
               (struct expected){MPI_COMBINER_INDEXED_BLOCK, 1, 5, 4, {4, 5, 1, 2}});
    MPI_Type_create_hindexed_block(3, 1, places, MPI_INT, &type);
    check_type("hindexed block", type,
               (struct expected){MPI_COMBINER_HINDEXED_BLOCK, 2, 19, 3, {9, 20, 2}});
    MPI_Type_create_struct(2, INTS(1, 2), places, (MPI_Datatype[]){MPI_INT, MPI_INT}, &type);
    check_type("struct", type, (struct expected){MPI_COMBINER_STRUCT, 9, 13, 3, {9, 20, 21}});
}

static void array_types(void) {
    MPI_Datatype type;
    MPI_Type_create_subarray(2, INTS(4, 6), INTS(2, 2), INTS(1, 3), MPI_ORDER_C, MPI_INT, &type);
    check_type("C subarray", type,
               (struct expected){MPI_COMBINER_SUBARRAY, 0, 24, 4, {9, 10, 15, 16}});
    MPI_Type_create_subarray(2, INTS(4, 6), INTS(2, 2), INTS(1, 3), MPI_ORDER_FORTRAN, MPI_INT,
                             &type);
    check_type("Fortran subarray", type,
               (struct expected){MPI_COMBINER_SUBARRAY, 0, 24, 4, {13, 14, 17, 18}});

    const int arguments[] = {4,
                             2,
                             2,
                             4,
                             5,
                             MPI_DISTRIBUTE_BLOCK,
                             MPI_DISTRIBUTE_CYCLIC,
                             MPI_DISTRIBUTE_DFLT_DARG,
                             2,
                             2,
                             2,
                             MPI_ORDER_C};
    MPI_Type_create_darray(4, 2, 2, arguments + 3, arguments + 5, arguments + 7, arguments + 9,
                           MPI_ORDER_C, MPI_INT, &type);
    int decoded[COUNT_OF(arguments)];
    MPI_Aint no_address = 0;
    MPI_Datatype old;
    MPI_Type_get_contents(type, COUNT_OF(decoded), 0, 1, decoded, &no_address, &old);
    CHECK(memcmp(decoded, arguments, sizeof decoded) == 0 && old == MPI_INT);
    check_type("darray", type,
               (struct expected){MPI_COMBINER_DARRAY, 0, 20, 6, {10, 11, 14, 15, 16, 19}});
}

static void decoding_outlives_the_old_type(void) {
    MPI_Datatype old;
    MPI_Datatype type;
    MPI_Type_vector(2, 1, 3, MPI_INT, &old);
    MPI_Type_create_hvector(5, 4, 1000, old, &type);
    MPI_Type_free(&old);
    int integers[2];
    MPI_Aint stride = 0;
    MPI_Type_get_contents(type, 2, 1, 1, integers, &stride, &old);
    MPI_Type_free(&type);
    CHECK(integers[0] == 5 && integers[1] == 4 && stride == 1000);
    check_type("decoded", old, (struct expected){MPI_COMBINER_VECTOR, 0, 4, 2, {0, 3}});
}

static void predefined_types(void) {
    check_case("predefined");
    MPI_Datatype type;
    int size = 0;
    MPI_Type_create_f90_real(10, MPI_UNDEFINED, &type);
    MPI_Type_size(type, &size);
    CHECK_EQUAL(size, 8);
    MPI_Type_create_f90_complex(MPI_UNDEFINED, 30, &type);
    MPI_Type_size(type, &size);
    CHECK_EQUAL(size, 8);
    MPI_Type_create_f90_integer(4, &type);
    MPI_Type_size(type, &size);
    CHECK_EQUAL(size, 2);
    MPI_Type_match_size(MPI_TYPECLASS_INTEGER, 8, &type);
    char name[MPI_MAX_OBJECT_NAME];
    MPI_Type_get_name(type, name, &size);
    CHECK_TEXT(name, "MPI_INTEGER8");
}

static void bad_arguments(void) {
    check_case("bad arguments");
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Datatype type = MPI_INT;
    CHECK_ERROR(MPI_Type_free(&type), MPI_ERR_TYPE);
    CHECK_ERROR(MPI_Type_contiguous(-1, MPI_INT, &type), MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Type_contiguous(1, MPI_DATATYPE_NULL, &type), MPI_ERR_TYPE);
    CHECK_ERROR(MPI_Type_indexed(1, INTS(-1), INTS(0), MPI_INT, &type), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_create_subarray(1, INTS(4), INTS(3), INTS(2), MPI_ORDER_C, MPI_INT, &type),
                MPI_ERR_ARG);
    MPI_Type_vector(2, 1, 2, MPI_INT, &type);
    CHECK_ERROR(MPI_Send(INTS(1, 2, 3), 1, type, 0, 0, MPI_COMM_SELF), MPI_ERR_TYPE);
    MPI_Type_free(&type);
}

int main(void) {
    check_start();
    regular_types();
    listed_types();
    array_types();
    decoding_outlives_the_old_type();
    predefined_types();
    bad_arguments();
    return check_finish();
}
