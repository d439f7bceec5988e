/* substitute_symbols.h - finds a name of another MPI that a starting program needs and that no
 * loaded library has. It is part of the loader's module, so it uses nothing of the C library. */
#pragma once

#include <link.h>

/* Call it each time the loader has mapped an object, with the program's own map. It gives NULL
 * until the last one is there, and searches once, before the loader has bound any symbol. */
const char *substitute_missing_symbol(const struct link_map *program);
