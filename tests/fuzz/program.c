/* A program's file, in which mpiexec looks for the MPI that it was linked with. */
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"
#include "launch/substitute_elf.h"

bool fuzz_read(char *bytes, size_t size) {
    char path[32];
    int file = memfd_create("program", 0);
    FUZZ_CHECK(write(file, bytes, size) == (ssize_t)size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    struct elf_summary summary = elf_summarise(path);
    free(summary.search_path);
    close(file);
    return summary.library_count > 0;
}

void fuzz_start(void) {
    struct file {
        ElfW(Ehdr) header;
        ElfW(Phdr) segments[2];
        ElfW(Dyn) dynamic[4];
        char strings[24];
    };
    static const struct file file = {
        {.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64},
         .e_phoff = offsetof(struct file, segments),
         .e_phnum = 2},
        {{.p_type = PT_LOAD, .p_filesz = sizeof file},
         {.p_type = PT_DYNAMIC,
          .p_offset = offsetof(struct file, dynamic),
          .p_filesz = sizeof file.dynamic}},
        {{DT_STRTAB, {offsetof(struct file, strings)}}, {DT_NEEDED, {5}}, {DT_RUNPATH, {0}}},
        "/lib\0libmpi.so.40"};
    fuzz_seed(ACCEPTED_INPUT, &file, sizeof file);
}
