#include "launch/substitute_elf.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

enum { MOST_SEGMENTS = 64, MOST_DYNAMIC_ENTRIES = 512 };
enum { OWN_CLASS = sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32 };

/* Entries that the file lacks stay zero, which is PT_NULL and DT_NULL. */
struct image {
    int file;
    ElfW(Phdr) segments[MOST_SEGMENTS];
    ElfW(Dyn) dynamic[MOST_DYNAMIC_ENTRIES];
};

static bool read_part(int file, void *into, size_t room, size_t length, size_t offset) {
    return pread(file, into, length < room ? length : room, (off_t)offset) > 0;
}

static bool read_dynamic_section(struct image *image) {
    for (ElfW(Phdr) *part = image->segments; part < image->segments + MOST_SEGMENTS; part++)
        if (part->p_type == PT_DYNAMIC)
            return read_part(image->file, image->dynamic, sizeof image->dynamic, part->p_filesz,
                             part->p_offset);
    return false;
}

/* Where in the file the dynamic section's strings are, or 0. */
static size_t string_table_offset(const struct image *image) {
    size_t address = 0;
    for (int i = 0; i < MOST_DYNAMIC_ENTRIES && image->dynamic[i].d_tag != DT_NULL; i++)
        if (image->dynamic[i].d_tag == DT_STRTAB)
            address = image->dynamic[i].d_un.d_ptr;
    for (const ElfW(Phdr) *part = image->segments; part < image->segments + MOST_SEGMENTS; part++)
        if (part->p_type == PT_LOAD && address - part->p_vaddr < part->p_filesz)
            return address - part->p_vaddr + part->p_offset;
    return 0;
}

static void summarise_libraries(const struct image *image, struct elf_summary *summary) {
    size_t strings = string_table_offset(image);
    for (int i = 0; strings && i < MOST_DYNAMIC_ENTRIES && image->dynamic[i].d_tag != DT_NULL;
         i++) {
        const ElfW(Dyn) *entry = &image->dynamic[i];
        if (entry->d_tag != DT_NEEDED && entry->d_tag != DT_RPATH && entry->d_tag != DT_RUNPATH)
            continue;
        char text[PATH_MAX] = "";
        if (pread(image->file, text, sizeof text - 1, (off_t)(strings + entry->d_un.d_val)) <= 0)
            continue;
        if (entry->d_tag != DT_NEEDED) {
            free(summary->search_path);
            summary->search_path = memory_copy_text(text);
            continue;
        }
        const struct foreign_library *library = substitute_find_library(text);
        if (library && summary->library_count < ELF_MOST_MPI_LIBRARIES)
            summary->libraries[summary->library_count++] = library;
    }
}

struct elf_summary elf_summarise(const char *path) {
    struct elf_summary summary = {0};
    struct image image = {.file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if (image.file < 0)
        return summary;
    ElfW(Ehdr) header = {0};
    if (pread(image.file, &header, sizeof header, 0) > 0 &&
        memcmp(header.e_ident, ELFMAG, SELFMAG) == 0) {
        summary.other_word_size = header.e_ident[EI_CLASS] != OWN_CLASS;
        if (!summary.other_word_size &&
            read_part(image.file, image.segments, sizeof image.segments,
                      header.e_phnum * sizeof *image.segments, header.e_phoff) &&
            read_dynamic_section(&image))
            summarise_libraries(&image, &summary);
    }
    close(image.file);
    return summary;
}
