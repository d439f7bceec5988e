/* libdw.h - elfutils' library, loaded on first use so that no job's start pays for it. */
#pragma once

#include <elfutils/libdwfl.h>
#include <stdbool.h>

/* clang-format off */
#define LIBDW_FUNCTIONS(X)                                                                         \
    X(dwarf_attr) X(dwarf_diename) X(dwarf_filesrc) X(dwarf_formudata) X(dwarf_getscopes)          \
    X(dwarf_getscopes_die) X(dwarf_getsrcfiles) X(dwarf_tag) X(dwfl_addrmodule) X(dwfl_begin)      \
    X(dwfl_build_id_find_elf) X(dwfl_core_file_attach) X(dwfl_core_file_report) X(dwfl_end)        \
    X(dwfl_frame_pc) X(dwfl_getthread_frames) X(dwfl_getthreads) X(dwfl_lineinfo)                  \
    X(dwfl_linux_proc_attach) X(dwfl_linux_proc_find_elf) X(dwfl_linux_proc_report)                \
    X(dwfl_module_addrdie) X(dwfl_module_addrname) X(dwfl_module_getsrc) X(dwfl_module_info)       \
    X(dwfl_report_end) X(dwfl_standard_find_debuginfo) X(dwfl_thread_getframes) X(elf_begin)       \
    X(elf_version)
/* clang-format on */

#define LIBDW_DECLARE(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)

extern struct libdw { LIBDW_FUNCTIONS(LIBDW_DECLARE) } dw;

/* Fills in dw. False when the library is not installed. */
bool libdw_load(void);
