/* layout.h - a compiled type map: which bytes of memory make up a stream, in which order. */
#pragma once

#include <stdint.h>

struct layout_node;

/* A value that owns one reference to its node. Nodes never change, so layouts share them. */
struct layout {
    int64_t offset;           /* in memory, of the stream's first byte */
    int64_t size;             /* of the stream */
    struct layout_node *node; /* NULL: one run of bytes */
};
