#include "launch/spot.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <inttypes.h>
#include <string.h>
#include <uthash.h>

#include "base/memory.h"

enum { LONGEST_NAME = 100, MOST_INLINED = 4 };

struct known_spot {
    struct key {
        Dwfl_Module *module;
        Dwarf_Addr address;
    } key;
    const char *function;
    char *lines; /* NULL until they are asked for */
    UT_hash_handle hh;
};

struct place {
    const char *source; /* NULL when it is not known */
    int line;
};

static struct known_spot *look_up(struct spot spot) {
    static struct known_spot *spots;
    struct known_spot *known;
    struct key key;
    memset(&key, 0, sizeof key);
    key.module = spot.module;
    key.address = spot.address;
    HASH_FIND(hh, spots, &key, sizeof key, known);
    if (known)
        return known;
    known = memory_zeroed(1, sizeof *known);
    known->key = key;
    known->function = spot.module ? dw.dwfl_module_addrname(spot.module, spot.address) : NULL;
    HASH_ADD(hh, spots, key, sizeof key, known);
    return known;
}

const char *spot_function(struct spot spot) {
    return look_up(spot)->function;
}

/* Drops a version or a compiler's suffix. A C++ program has the library that does the rest. */
static char *demangle(const char *symbol) {
    char *bare = memory_format("%.*s", (int)strcspn(symbol, "@."), symbol);
    void *library = strncmp(symbol, "_Z", 2) == 0 ? dlopen("libstdc++.so.6", RTLD_LAZY) : NULL;
    char *(*convert)(const char *, char *, size_t *, int *) =
        library ? dlsym(library, "__cxa_demangle") : NULL;
    char *name = convert ? convert(bare, NULL, NULL, NULL) : NULL;
    if (name)
        free(bare);
    return name ? name : bare;
}

static void add_line(char **lines, struct spot spot, struct place place, const char *function) {
    char *before = *lines, *name = demangle(function ? function : "");
    char *where = place.source ? memory_format("%s:%d", basename(place.source), place.line)
                               : memory_format("%s+%#" PRIx64, spot.file_name, spot.offset);
    *lines = memory_format("%sat %s%s%.*s\n", before ? before : "", where, *name ? " in " : "",
                           LONGEST_NAME, name);
    free(where);
    free(name);
    free(before);
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dw.dwarf_formudata(dw.dwarf_attr(entry, name, &attribute), &value);
    return value;
}

/* Moves place out to the function that has the symbol. */
static void add_inlined_calls(char **lines, struct spot spot, struct place *place) {
    Dwarf_Addr bias;
    Dwarf_Files *sources;
    Dwarf_Die *unit = dw.dwfl_module_addrdie(spot.module, spot.address, &bias);
    Dwarf_Die *innermost, *scopes = NULL;
    if (!unit || dw.dwarf_getsrcfiles(unit, &sources, NULL) != 0 ||
        dw.dwarf_getscopes(unit, spot.address - bias, &innermost) <= 0)
        return;
    int count = dw.dwarf_getscopes_die(innermost, &scopes);
    for (int i = 0, inlined = 0; i < count; i++) {
        if (dw.dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
            continue;
        if (inlined++ < MOST_INLINED)
            add_line(lines, spot, *place, dw.dwarf_diename(&scopes[i]));
        place->source =
            dw.dwarf_filesrc(sources, number_of(&scopes[i], DW_AT_call_file), NULL, NULL);
        place->line = (int)number_of(&scopes[i], DW_AT_call_line);
    }
    free(innermost);
    free(scopes);
}

/* The C library's lines tell a user nothing, and take long to read. */
const char *spot_describe(struct spot spot) {
    struct known_spot *known = look_up(spot);
    if (known->lines)
        return known->lines;
    struct place place = {0};
    bool wants_source = spot.module && strncmp(spot.file_name, "libc.", strlen("libc.")) != 0;
    Dwfl_Line *row = wants_source ? dw.dwfl_module_getsrc(spot.module, spot.address) : NULL;
    if (row) {
        place.source = dw.dwfl_lineinfo(row, NULL, &place.line, NULL, NULL, NULL);
        add_inlined_calls(&known->lines, spot, &place);
    }
    add_line(&known->lines, spot, place, known->function);
    return known->lines;
}
