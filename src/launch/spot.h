/* spot.h - names a place in a program or library. Each is looked up once, and its texts last. */
#pragma once

#include "launch/libdw.h"

struct spot {
    const char *file_name;
    Dwfl_Module *module; /* NULL outside any file */
    Dwarf_Addr address, offset;
};

/* Its symbol, or NULL. */
const char *spot_function(struct spot spot);

/* A line such as "at ring.c:12 in main", after one for each call that was inlined there. */
const char *spot_describe(struct spot spot);
