/* gather.h - the kernel that copies many small pieces in one launch. The driver compiles it for
 * whatever device there is. Its arguments are a table of pieces and their number, an unsigned. Each
 * warp copies one piece, its threads taking every 32nd byte, so nothing need be aligned. */
#pragma once

#include <stdint.h>

struct gather_piece {
    char *to;
    const char *from;
    uint64_t length;
};

enum { GATHER_BLOCK_THREADS = 256, GATHER_BLOCK_PIECES = GATHER_BLOCK_THREADS / 32 };

#define GATHER_NAME "muster_gather"

#define GATHER_SOURCE                                                                              \
    ".version 6.0\n"                                                                               \
    ".target sm_50\n"                                                                              \
    ".address_size 64\n"                                                                           \
    ".visible .entry " GATHER_NAME "(.param .u64 table, .param .u32 count) {\n"                    \
    "  .reg .pred %past;\n"                                                                        \
    "  .reg .u16 %byte;\n"                                                                         \
    "  .reg .u32 %thread, %block, %piece, %pieces;\n"                                              \
    "  .reg .u64 %row, %to, %from, %length, %done, %at;\n"                                         \
    "  ld.param.u64 %row, [table];\n"                                                              \
    "  ld.param.u32 %pieces, [count];\n"                                                           \
    "  mov.u32 %thread, %tid.x;\n"                                                                 \
    "  mov.u32 %block, %ctaid.x;\n"                                                                \
    "  shr.u32 %piece, %thread, 5;\n"                                                              \
    "  mad.lo.u32 %piece, %block, 8, %piece;\n"                                                    \
    "  setp.ge.u32 %past, %piece, %pieces;\n"                                                      \
    "  @%past bra END;\n"                                                                          \
    "  mad.wide.u32 %row, %piece, 24, %row;\n"                                                     \
    "  ld.u64 %to, [%row];\n"                                                                      \
    "  ld.u64 %from, [%row+8];\n"                                                                  \
    "  ld.u64 %length, [%row+16];\n"                                                               \
    "  and.b32 %thread, %thread, 31;\n"                                                            \
    "  cvt.u64.u32 %done, %thread;\n"                                                              \
    "NEXT:\n"                                                                                      \
    "  setp.ge.u64 %past, %done, %length;\n"                                                       \
    "  @%past bra END;\n"                                                                          \
    "  add.u64 %at, %from, %done;\n"                                                               \
    "  ld.u8 %byte, [%at];\n"                                                                      \
    "  add.u64 %at, %to, %done;\n"                                                                 \
    "  st.u8 [%at], %byte;\n"                                                                      \
    "  add.u64 %done, %done, 32;\n"                                                                \
    "  bra NEXT;\n"                                                                                \
    "END:\n"                                                                                       \
    "  ret;\n"                                                                                     \
    "}\n"
