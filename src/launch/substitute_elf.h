/* substitute_elf.h - what a program's file says about the libraries that it loads. */
#pragma once

#include <stdbool.h>

#include "launch/substitute_rules.h"

enum { ELF_MOST_MPI_LIBRARIES = 8 };

struct elf_summary {
    bool other_word_size; /* a 32-bit program on a 64-bit system */
    char *search_path;    /* RUNPATH or RPATH, or NULL; the caller frees it */
    /* The MPI libraries that it names itself. */
    const struct foreign_library *libraries[ELF_MOST_MPI_LIBRARIES];
    int library_count;
};

/* A script, a static program and a file that is unreadable or damaged give an empty summary. */
struct elf_summary elf_summarise(const char *path);
