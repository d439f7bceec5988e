/* external.h - external32, the portable representation: big-endian, IEEE, with fixed sizes.
 * An integer that is wider in memory keeps its low bytes, as the standard says. */
#pragma once

#include "type/datatype.h"

/* Converts count elements of a committed datatype at address to or from the
 * count * type->external_size bytes at external. */
void external_move(const void *address, int64_t count, struct datatype *type, char *external,
                   enum direction direction);
