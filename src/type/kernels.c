/* kernels.c - each kernel is one plain loop that the compiler vectorises once per instruction set.
 * No element's result depends on its neighbours, and products are never fused with sums, so the
 * bits depend neither on where the data is cut nor on the CPU. Kernels are found by switches, since
 * a table of pointers would have to be relocated each time the library loads. */
#include "type/kernels.h"

#include "type/basic.h"
#include "type/cpu.h"
#include "type/half.h"

/* Macro arguments here are types and names. NOLINTBEGIN(bugprone-macro-parentheses) */

/* load_NAME and store_NAME for a number that is kept as stored and computed with as type. */
#define NUMBER(name, type, stored, widen, round)                                                   \
    typedef type name##_value;                                                                     \
    typedef stored __attribute__((aligned(1), may_alias)) name##_stored;                           \
    static ALWAYS_INLINE type load_##name(const char *from) {                                      \
        return widen(*(const name##_stored *)from);                                                \
    }                                                                                              \
    static ALWAYS_INLINE void store_##name(char *to, type value) {                                 \
        round(name, to, value);                                                                    \
    }
#define AS_IT_IS(name, to, value) (*(name##_stored *)(to) = (value))
#define AS_HALF(name, to, value) AS_IT_IS(name, to, half_of_float(value))
#define AS_BFLOAT(name, to, value) AS_IT_IS(name, to, bfloat_of_float(value))
#define AS_LONG_DOUBLE(name, to, value) store_long_double(to, value)
#define PLAIN_NUMBER(name, type) NUMBER(name, type, type, (type), AS_IT_IS)

PLAIN_NUMBER(i8, int8_t)
PLAIN_NUMBER(i16, int16_t)
PLAIN_NUMBER(i32, int32_t)
PLAIN_NUMBER(i64, int64_t)
PLAIN_NUMBER(i128, __int128)
PLAIN_NUMBER(u8, uint8_t)
PLAIN_NUMBER(u16, uint16_t)
PLAIN_NUMBER(u32, uint32_t)
PLAIN_NUMBER(u64, uint64_t)
PLAIN_NUMBER(u128, unsigned __int128)
PLAIN_NUMBER(f32, float)
PLAIN_NUMBER(f64, double)
PLAIN_NUMBER(f128, quad)
NUMBER(f16, float, uint16_t, float_of_half, AS_HALF)
NUMBER(bf16, float, uint16_t, float_of_bfloat, AS_BFLOAT)
NUMBER(extended, long double, long double, (long double), AS_LONG_DOUBLE)

/* The operands coincide or lie apart, so no turn of the loop depends on another. */
#define VECTOR_LOOP(name, suffix, target, step, size)                                              \
    target static void name##suffix(void *out, const void *left, const void *right,                \
                                    int64_t length) {                                              \
        if (length == (size)) {                                                                    \
            step(out, left, right);                                                                \
            return;                                                                                \
        }                                                                                          \
        int64_t count = length / (size);                                                           \
        _Pragma("omp simd") for (int64_t i = 0; i < count; i++)                                    \
            step((char *)out + i * (size), (const char *)left + i * (size),                        \
                 (const char *)right + i * (size));                                                \
    }

/* These make a function name() that gives the kernel which applies step to every size bytes. */
#define SCALAR(name, step, size)                                                                   \
    static void name##_loop(void *out, const void *left, const void *right, int64_t length) {      \
        for (int64_t i = 0; i < length; i += (size))                                               \
            step((char *)out + i, (const char *)left + i, (const char *)right + i);                \
    }                                                                                              \
    static reduction_kernel *name(void) {                                                          \
        return name##_loop;                                                                        \
    }
#ifdef __x86_64__
#define UP_TO_AVX2(name, step, size)                                                               \
    VECTOR_LOOP(name, _baseline, , step, size)                                                     \
    VECTOR_LOOP(name, _avx2, FOR_AVX2, step, size)                                                 \
    static reduction_kernel *name(void) {                                                          \
        return cpu_vectors >= VECTORS_AVX2 ? name##_avx2 : name##_baseline;                        \
    }
#define WIDEST(name, step, size)                                                                   \
    UP_TO_AVX2(name##_narrow, step, size)                                                          \
    VECTOR_LOOP(name, _avx512, FOR_AVX512, step, size)                                             \
    static reduction_kernel *name(void) {                                                          \
        return cpu_vectors >= VECTORS_AVX512 ? name##_avx512 : name##_narrow();                    \
    }
#else
#define UP_TO_AVX2 WIDEST
#define WIDEST(name, step, size)                                                                   \
    VECTOR_LOOP(name, _baseline, , step, size)                                                     \
    static reduction_kernel *name(void) {                                                          \
        return name##_baseline;                                                                    \
    }
#endif

#define SIZE(number) ((int64_t)sizeof(number##_stored))

/* op_number(), whose kernel computes a formula of a and b. */
#define ELEMENTWISE(LOOPS, op, number, formula)                                                    \
    static ALWAYS_INLINE void op##_##number##_step(char *out, const char *left,                    \
                                                   const char *right) {                            \
        number##_value a = load_##number(left);                                                    \
        number##_value b = load_##number(right);                                                   \
        store_##number(out, (number##_value)(formula));                                            \
    }                                                                                              \
    LOOPS(op##_##number, op##_##number##_step, SIZE(number))

#define ORDERED(LOOPS, number)                                                                     \
    ELEMENTWISE(LOOPS, max, number, a > b ? a : b)                                                 \
    ELEMENTWISE(LOOPS, min, number, a < b ? a : b)                                                 \
    static reduction_kernel *ordered_##number(enum op_number op) {                                 \
        if (op == OP_MAX)                                                                          \
            return max_##number();                                                                 \
        return op == OP_MIN ? min_##number() : NULL;                                               \
    }

/* Signed integers use these too: the bits are the same, and overflow wraps. */
#define MODULAR(LOOPS, number)                                                                     \
    ELEMENTWISE(LOOPS, sum, number, a + b)                                                         \
    ELEMENTWISE(LOOPS, product, number, 1U * a * b)                                                \
    ELEMENTWISE(LOOPS, all, number, (a != 0) & (b != 0))                                           \
    ELEMENTWISE(LOOPS, any, number, (a | b) != 0)                                                  \
    ELEMENTWISE(LOOPS, odd, number, (a != 0) != (b != 0))                                          \
    static reduction_kernel *modular_##number(enum op_number op) {                                 \
        switch (op) {                                                                              \
        case OP_SUM:                                                                               \
            return sum_##number();                                                                 \
        case OP_PROD:                                                                              \
            return product_##number();                                                             \
        case OP_LAND:                                                                              \
            return all_##number();                                                                 \
        case OP_LOR:                                                                               \
            return any_##number();                                                                 \
        default:                                                                                   \
            return op == OP_LXOR ? odd_##number() : NULL;                                          \
        }                                                                                          \
    }

/* Complex products stay off instruction sets that can fuse: some compilers do so unasked. */
#define FLOATING(LOOPS, COMPLEX_LOOPS, number)                                                     \
    ORDERED(LOOPS, number)                                                                         \
    ELEMENTWISE(LOOPS, sum, number, a + b)                                                         \
    ELEMENTWISE(LOOPS, product, number, (a) * (b))                                                 \
    static ALWAYS_INLINE void complex_##number##_step(char *out, const char *left,                 \
                                                      const char *right) {                         \
        number##_value a = load_##number(left);                                                    \
        number##_value b = load_##number(left + SIZE(number));                                     \
        number##_value c = load_##number(right);                                                   \
        number##_value d = load_##number(right + SIZE(number));                                    \
        store_##number(out, (a * c) - (b * d));                                                    \
        store_##number(out + SIZE(number), (a * d) + (b * c));                                     \
    }                                                                                              \
    COMPLEX_LOOPS(complex_##number, complex_##number##_step, 2 * SIZE(number))                     \
    static reduction_kernel *floating_##number(enum op_number op, bool complex) {                  \
        if (op == OP_SUM)                                                                          \
            return sum_##number();                                                                 \
        if (op == OP_PROD)                                                                         \
            return complex ? complex_##number() : product_##number();                              \
        return complex ? NULL : ordered_##number(op);                                              \
    }

/* Of two equal values, the one with the lower index wins. */
#define LOCATING(LOOPS, op, value, index, beats)                                                   \
    static ALWAYS_INLINE void op##_##value##_##index##_step(char *out, const char *left,           \
                                                            const char *right) {                   \
        value##_value a = load_##value(left);                                                      \
        value##_value b = load_##value(right);                                                     \
        index##_value i = load_##index(left + SIZE(value));                                        \
        index##_value j = load_##index(right + SIZE(value));                                       \
        bool left_wins = (a beats b) | ((a == b) & (i < j));                                       \
        store_##value(out, left_wins ? a : b);                                                     \
        store_##index(out + SIZE(value), left_wins ? i : j);                                       \
    }                                                                                              \
    LOOPS(op##_##value##_##index, op##_##value##_##index##_step, SIZE(value) + SIZE(index))

#define LOCATED(LOOPS, value, index)                                                               \
    LOCATING(LOOPS, maxloc, value, index, >)                                                       \
    LOCATING(LOOPS, minloc, value, index, <)                                                       \
    static reduction_kernel *located_##value##_##index(enum op_number op) {                        \
        if (op == OP_MAXLOC)                                                                       \
            return maxloc_##value##_##index();                                                     \
        return op == OP_MINLOC ? minloc_##value##_##index() : NULL;                                \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

ORDERED(WIDEST, i8)
ORDERED(WIDEST, i16)
ORDERED(WIDEST, i32)
ORDERED(WIDEST, i64)
ORDERED(SCALAR, i128)
ORDERED(WIDEST, u8)
ORDERED(WIDEST, u16)
ORDERED(WIDEST, u32)
ORDERED(WIDEST, u64)
MODULAR(WIDEST, u8)
MODULAR(WIDEST, u16)
MODULAR(WIDEST, u32)
MODULAR(WIDEST, u64)
MODULAR(SCALAR, u128)
ELEMENTWISE(WIDEST, both, u8, (a) & (b))
ELEMENTWISE(WIDEST, either, u8, a | b)
ELEMENTWISE(WIDEST, differ, u8, a ^ b)
FLOATING(WIDEST, SCALAR, f16)
FLOATING(WIDEST, SCALAR, bf16)
FLOATING(WIDEST, UP_TO_AVX2, f32)
FLOATING(WIDEST, UP_TO_AVX2, f64)
FLOATING(SCALAR, SCALAR, extended)
FLOATING(SCALAR, SCALAR, f128)
/* With AVX-512 these would become masked loads, which are slower. */
LOCATED(UP_TO_AVX2, i32, i32)
LOCATED(UP_TO_AVX2, f32, i32)
LOCATED(UP_TO_AVX2, f32, f32)
LOCATED(UP_TO_AVX2, f64, f64)
LOCATED(SCALAR, i16, i32)
LOCATED(SCALAR, i64, i32)
LOCATED(SCALAR, f64, i32)
LOCATED(SCALAR, extended, i32)

static reduction_kernel *find_for_integer(enum op_number op, enum format format) {
    if (op == OP_BAND)
        return both_u8();
    if (op == OP_BOR)
        return either_u8();
    if (op == OP_BXOR)
        return differ_u8();
    bool ordered = op == OP_MAX || op == OP_MIN;
    switch (format) {
    case FORMAT_INT8:
        return ordered ? ordered_i8(op) : modular_u8(op);
    case FORMAT_INT16:
        return ordered ? ordered_i16(op) : modular_u16(op);
    case FORMAT_INT32:
        return ordered ? ordered_i32(op) : modular_u32(op);
    case FORMAT_INT64:
        return ordered ? ordered_i64(op) : modular_u64(op);
    case FORMAT_UINT8:
        return ordered ? ordered_u8(op) : modular_u8(op);
    case FORMAT_UINT16:
        return ordered ? ordered_u16(op) : modular_u16(op);
    case FORMAT_UINT32:
        return ordered ? ordered_u32(op) : modular_u32(op);
    case FORMAT_UINT64:
        return ordered ? ordered_u64(op) : modular_u64(op);
    default:
        return ordered ? ordered_i128(op) : modular_u128(op);
    }
}

static reduction_kernel *find_for_floating(enum op_number op, enum format format, bool complex) {
    switch (format) {
    case FORMAT_HALF:
        return floating_f16(op, complex);
    case FORMAT_BFLOAT:
        return floating_bf16(op, complex);
    case FORMAT_FLOAT:
        return floating_f32(op, complex);
    case FORMAT_DOUBLE:
        return floating_f64(op, complex);
    case FORMAT_LONG_DOUBLE:
        return floating_extended(op, complex);
    default:
        return floating_f128(op, complex);
    }
}

static reduction_kernel *find_for_pair(enum op_number op, enum datatype_number pair) {
    switch (pair) {
    case DATATYPE_2INT:
    case DATATYPE_2INTEGER:
        return located_i32_i32(op);
    case DATATYPE_SHORT_INT:
        return located_i16_i32(op);
    case DATATYPE_LONG_INT:
        return located_i64_i32(op);
    case DATATYPE_FLOAT_INT:
        return located_f32_i32(op);
    case DATATYPE_DOUBLE_INT:
        return located_f64_i32(op);
    case DATATYPE_LONG_DOUBLE_INT:
        return located_extended_i32(op);
    case DATATYPE_2REAL:
        return located_f32_f32(op);
    case DATATYPE_2DOUBLE_PRECISION:
        return located_f64_f64(op);
    default:
        return NULL; /* complex numbers have no order */
    }
}

reduction_kernel *kernel_find(enum op_number op, const struct datatype *named) {
    const struct basic *basic = basic_of(named);
    switch (basic->family) {
    case FAMILY_INTEGER:
        return find_for_integer(op, basic->format);
    case FAMILY_LOGICAL:
        return op == OP_LAND || op == OP_LOR || op == OP_LXOR ? find_for_integer(op, basic->format)
                                                              : NULL;
    case FAMILY_REAL:
    case FAMILY_COMPLEX:
        return find_for_floating(op, basic->format, basic->family == FAMILY_COMPLEX);
    case FAMILY_PAIR:
        return find_for_pair(op, named->object.number);
    default:
        return NULL;
    }
}
