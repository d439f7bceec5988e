#include "launch/substitute_symbols.h"

#include <stdint.h>

#include "base/compiler.h"
#include "launch/substitute_rules.h"

#if defined(__x86_64__)
#define COPY_RELOCATION R_X86_64_COPY
#elif defined(__aarch64__)
#define COPY_RELOCATION R_AARCH64_COPY
#else
#define COPY_RELOCATION 0
#endif

/* A program may well run with some other name unresolved, as it did on its own MPI. */
static const char *const prefixes[] = {
    "MPI",   "PMPI",  "QMPI",  "MPL_",  "I_MPI",   "OMPI_",    "mpi_",      "mpix_",
    "pmpi_", "ompi_", "opal_", "orte_", "_ZN3MPI", "_ZNK3MPI", "_ZTVN3MPI", "__mpi_",
};

static uintptr_t value_of(const struct link_map *object, ElfW(Sxword) tag) {
    for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader has made most of these addresses absolute, but not those that it cannot write. */
static const void *table_of(const struct link_map *object, ElfW(Sxword) tag) {
    uintptr_t address = value_of(object, tag);
    return (const void *)(address && address < object->l_addr ? address + object->l_addr : address);
}

static const char *string_of(const struct link_map *object, uintptr_t offset) {
    return (const char *)table_of(object, DT_STRTAB) + offset;
}

static bool same(const char *text, const char *other) {
    const char *rest = substitute_after(text, other);
    return rest && !*rest;
}

static bool is_loaded(const struct link_map *program, const char *name) {
    for (const struct link_map *object = program; object; object = object->l_next) {
        uintptr_t soname = value_of(object, DT_SONAME);
        if (same(substitute_last_part(object->l_name), substitute_last_part(name)) ||
            (soname && same(string_of(object, soname), name)))
            return true;
    }
    return false;
}

/* The loader says that it has finished only after it has failed on a missing symbol. So this
 * follows it through the libraries that each object needs, from where the last call stopped. */
static bool all_are_loaded(const struct link_map *program) {
    static const struct link_map *object;
    static size_t next;
    for (object = object ? object : program;; object = object->l_next, next = 0) {
        for (; object->l_ld && object->l_ld[next].d_tag != DT_NULL; next++)
            if (object->l_ld[next].d_tag == DT_NEEDED &&
                !is_loaded(program, string_of(object, object->l_ld[next].d_un.d_val)))
                return false;
        if (!object->l_next)
            return true;
    }
}

static bool defines(const struct link_map *object, const char *name) {
    const ElfW(Sym) *symbols = table_of(object, DT_SYMTAB);
    const char *strings = string_of(object, 0);
    const uint32_t *hashed = table_of(object, DT_GNU_HASH), *plain = table_of(object, DT_HASH);
    if (!hashed) {
        for (uint32_t i = 0; plain && i < plain[1]; i++)
            if (symbols[i].st_shndx != SHN_UNDEF && same(strings + symbols[i].st_name, name))
                return true;
        return false;
    }
    uint32_t hash = 5381, bucket_count = hashed[0], first = hashed[1], filter_words = hashed[2];
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    const uint32_t *buckets = (const uint32_t *)((const ElfW(Addr) *)(hashed + 4) + filter_words);
    for (uint32_t i = bucket_count ? buckets[hash % bucket_count] : 0; i && i >= first; i++) {
        if (symbols[i].st_shndx != SHN_UNDEF && same(strings + symbols[i].st_name, name))
            return true;
        if (buckets[bucket_count + i - first] & 1) /* the last of its chain */
            break;
    }
    return false;
}

static bool is_supplied(const struct link_map *program, const struct link_map *user,
                        const char *name) {
    static const struct link_map *supplier; /* of the previous name, and likely of this one */
    if (supplier && supplier != user && defines(supplier, name))
        return true;
    for (supplier = program; supplier; supplier = supplier->l_next)
        if (supplier != user && defines(supplier, name))
            return true;
    return false;
}

static bool is_of_an_mpi(const char *name) {
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (substitute_after(name, prefixes[i]))
            return true;
    return false;
}

static const char *missing_in(const struct link_map *program, const struct link_map *user,
                              ElfW(Sxword) table, ElfW(Sxword) size, size_t skipped) {
    const ElfW(Rela) *relocations = table_of(user, table);
    const ElfW(Sym) *symbols = table_of(user, DT_SYMTAB);
    const char *strings = string_of(user, 0);
    size_t count = value_of(user, size) / sizeof *relocations;
    for (size_t i = skipped; i < count; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        const char *name = strings + symbol->st_name;
        bool is_import =
            symbol->st_shndx == SHN_UNDEF || ELF64_R_TYPE(relocations[i].r_info) == COPY_RELOCATION;
        if (is_import && ELF64_ST_BIND(symbol->st_info) == STB_GLOBAL && is_of_an_mpi(name) &&
            !is_supplied(program, user, name))
            return name;
    }
    return NULL;
}

static bool links_an_mpi(const struct link_map *object) {
    for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED &&
            substitute_find_library(string_of(object, entry->d_un.d_val)))
            return true;
    return false;
}

const char *substitute_missing_symbol(const struct link_map *program) {
    static bool searched;
    if (searched || sizeof(void *) != sizeof(Elf64_Addr) || !all_are_loaded(program))
        return NULL;
    searched = true;
    const char *name = NULL;
    for (const struct link_map *user = program; user && !name; user = user->l_next) {
        if (!links_an_mpi(user))
            continue;
        name = missing_in(program, user, DT_RELA, DT_RELASZ, value_of(user, DT_RELACOUNT));
        if (!name)
            name = missing_in(program, user, DT_JMPREL, DT_PLTRELSZ, 0);
    }
    return name;
}
