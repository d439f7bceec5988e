/* kinds.c - finds predefined datatypes by their properties. Fortran's kinds are gfortran's. */
#include "base/memory.h"
#include "type/basic.h"
#include "type/construct.h"
#include "type/shape.h"

/* The standard wants the same handle whenever the arguments are the same. */
static struct known_kind {
    struct known_kind *next;
    int precision, range;
    struct datatype *type;
} * known_kinds;

static struct datatype *find_kind(enum combiner combiner, int precision, int range,
                                  enum datatype_number number) {
    for (struct known_kind *kind = known_kinds; kind; kind = kind->next)
        if (kind->type->recipe->call.combiner == combiner && kind->precision == precision &&
            kind->range == range)
            return kind->type;
    struct call call = {
        .combiner = combiner,
        .arguments = {{ARGUMENT_DIGITS, combiner != COMBINER_F90_INTEGER, NULL, &precision},
                      {ARGUMENT_DIGITS, 1, NULL, &range}}};
    struct known_kind kind = {known_kinds, precision, range,
                              datatype_copy(datatype_named(number), recipe_create(&call))};
    kind.type->predefined = true;
    known_kinds = memory_duplicate(&kind, sizeof kind);
    return kind.type;
}

enum error datatype_f90_integer(int range, struct datatype **result) {
    static const struct {
        int range;
        enum datatype_number number;
    } kinds[] = {{2, DATATYPE_INTEGER1},
                 {4, DATATYPE_INTEGER2},
                 {9, DATATYPE_INTEGER4},
                 {18, DATATYPE_INTEGER8},
                 {38, DATATYPE_INTEGER16}};
    if (range == DATATYPE_UNDEFINED)
        return error_set(ERROR_ARG, "pass the number of decimal digits", "r is MPI_UNDEFINED");
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (range <= kinds[i].range) {
            *result = find_kind(COMBINER_F90_INTEGER, 0, range, kinds[i].number);
            return ERROR_NONE;
        }
    }
    return error_set(ERROR_ARG, "ask for at most 38 digits", "no integer kind has %d digits",
                     range);
}

static enum error find_floating(enum combiner combiner, int precision, int range,
                                struct datatype **result) {
    static const struct {
        int precision, range;
        enum datatype_number real, complex;
    } kinds[] = {{6, 37, DATATYPE_REAL4, DATATYPE_COMPLEX8},
                 {15, 307, DATATYPE_REAL8, DATATYPE_COMPLEX16},
                 {LDBL_DIG, -LDBL_MIN_10_EXP, DATATYPE_LONG_DOUBLE, DATATYPE_C_LONG_DOUBLE_COMPLEX},
                 {33, 4931, DATATYPE_REAL16, DATATYPE_COMPLEX32}};
    if (precision == DATATYPE_UNDEFINED && range == DATATYPE_UNDEFINED)
        return error_set(ERROR_ARG, "pass a precision, a range or both",
                         "p and r are both MPI_UNDEFINED");
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (precision <= kinds[i].precision && range <= kinds[i].range) {
            *result = find_kind(combiner, precision, range,
                                combiner == COMBINER_F90_REAL ? kinds[i].real : kinds[i].complex);
            return ERROR_NONE;
        }
    }
    return error_set(ERROR_ARG, "ask for a precision of at most 33 and a range of at most 4931",
                     "no floating-point kind has precision %d and range %d", precision, range);
}

enum error datatype_f90_real(int precision, int range, struct datatype **result) {
    return find_floating(COMBINER_F90_REAL, precision, range, result);
}

enum error datatype_f90_complex(int precision, int range, struct datatype **result) {
    return find_floating(COMBINER_F90_COMPLEX, precision, range, result);
}

enum error datatype_match_size(int typeclass, int size, struct datatype **result) {
    /* The sized types of a class follow each other in predefined.def. */
    static const struct {
        enum datatype_number first, last;
    } classes[] = {[TYPECLASS_INTEGER] = {DATATYPE_INTEGER1, DATATYPE_INTEGER16},
                   [TYPECLASS_REAL] = {DATATYPE_REAL2, DATATYPE_REAL16},
                   [TYPECLASS_COMPLEX] = {DATATYPE_COMPLEX4, DATATYPE_COMPLEX32},
                   [TYPECLASS_LOGICAL] = {DATATYPE_LOGICAL1, DATATYPE_LOGICAL16}};
    if (typeclass < 0 || typeclass >= (int)COUNT_OF(classes))
        return error_set(ERROR_ARG,
                         "pass MPI_TYPECLASS_INTEGER, MPI_TYPECLASS_REAL or MPI_TYPECLASS_COMPLEX",
                         "typeclass is not a type class");
    for (enum datatype_number i = classes[typeclass].first; i <= classes[typeclass].last; i++) {
        if (datatype_named(i)->size == size) {
            *result = datatype_named(i);
            return ERROR_NONE;
        }
    }
    return error_set(ERROR_ARG, "pass the size in bytes of a variable of that class",
                     "no datatype of that class has size %d", size);
}

struct datatype *datatype_get_value_index(const struct datatype *value,
                                          const struct datatype *index) {
    for (enum datatype_number i = 0; i < DATATYPE_NAMED_COUNT; i++)
        if (basics[i].family == FAMILY_PAIR && basics[i].value == value->object.number &&
            basics[i].index == index->object.number)
            return datatype_named(i);
    return NULL;
}
