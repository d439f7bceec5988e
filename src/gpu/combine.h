/* combine.h - the kernels that reduce: out[i] = left[i] op right[i], with one thread an element.
 * Their arguments are the three addresses, all aligned, and the count, an unsigned. Each makes one
 * IEEE operation, rounded to nearest and with subnormals kept, so its bits are the CPU's. Only the
 * payload of a NaN that a sum or product gives may differ. */
#pragma once

#include <stdio.h>

enum combine_op { COMBINE_SUM, COMBINE_PRODUCT, COMBINE_MAX, COMBINE_MIN, COMBINE_OPS };

/* By their names in PTX. The wide ones have odd numbers. */
enum combine_number {
    COMBINE_F32,
    COMBINE_F64,
    COMBINE_S32,
    COMBINE_S64,
    COMBINE_U32,
    COMBINE_U64,
    COMBINE_NUMBERS
};

struct combination {
    enum combine_op op;
    enum combine_number number;
};

enum { COMBINE_BLOCK_THREADS = 256, COMBINE_SOURCE_SIZE = 2048 };

#define COMBINE_NAME "muster_combine"

static inline int combine_width(struct combination combination) {
    return combination.number % 2 ? 8 : 4;
}

static inline void combine_write_source(char source[COMBINE_SOURCE_SIZE],
                                        struct combination combination) {
    static const char names[COMBINE_NUMBERS][4] = {"f32", "f64", "s32", "s64", "u32", "u64"};
    const char *name = names[combination.number];
    enum combine_op op = combination.op;
    char step[96];
    if (op == COMBINE_MAX || op == COMBINE_MIN)
        snprintf(step, sizeof step, "setp.%s.%s %%wins, %%a, %%b; selp.%s %%a, %%a, %%b, %%wins;",
                 op == COMBINE_MAX ? "gt" : "lt", name, name);
    else
        snprintf(step, sizeof step, "%s%s.%s %%a, %%a, %%b;", op == COMBINE_SUM ? "add" : "mul",
                 *name == 'f'        ? ".rn"
                 : op == COMBINE_SUM ? ""
                                     : ".lo",
                 name);
    snprintf(source, COMBINE_SOURCE_SIZE,
             ".version 6.0\n"
             ".target sm_50\n"
             ".address_size 64\n"
             ".visible .entry " COMBINE_NAME "(.param .u64 out, .param .u64 left,\n"
             "                                 .param .u64 right, .param .u32 count) {\n"
             "  .reg .pred %%past, %%wins;\n"
             "  .reg .%s %%a, %%b;\n"
             "  .reg .u32 %%index, %%block, %%elements;\n"
             "  .reg .u64 %%offset, %%at;\n"
             "  mov.u32 %%index, %%tid.x;\n"
             "  mov.u32 %%block, %%ctaid.x;\n"
             "  mad.lo.u32 %%index, %%block, %d, %%index;\n"
             "  ld.param.u32 %%elements, [count];\n"
             "  setp.ge.u32 %%past, %%index, %%elements;\n"
             "  @%%past bra END;\n"
             "  mul.wide.u32 %%offset, %%index, %d;\n"
             "  ld.param.u64 %%at, [left];\n"
             "  add.u64 %%at, %%at, %%offset;\n"
             "  ld.%s %%a, [%%at];\n"
             "  ld.param.u64 %%at, [right];\n"
             "  add.u64 %%at, %%at, %%offset;\n"
             "  ld.%s %%b, [%%at];\n"
             "  %s\n"
             "  ld.param.u64 %%at, [out];\n"
             "  add.u64 %%at, %%at, %%offset;\n"
             "  st.%s [%%at], %%a;\n"
             "END:\n"
             "  ret;\n"
             "}\n",
             name, COMBINE_BLOCK_THREADS, combine_width(combination), name, name, step, name);
}
