/* strides.h - part of a buffer's stream as a flat list of evenly spaced pieces: a description that
 * is short for regular datatypes, and that another process can act on as it is. Like buffer.h's
 * calls, these need no lock, and those that only describe touch no memory. */
#pragma once

#include "type/buffer.h"

/* count pieces of one length, step bytes apart from offset on. */
struct stride {
    int64_t offset, length, count, step;
};

/* It starts zeroed, and its owner frees items. */
struct strides {
    struct stride *items;
    int64_t count, capacity;
};

/* Appends the pieces that buffer_pieces would list, with origin added to their offsets. */
void strides_append(struct strides *list, const struct buffer *buffer, int64_t origin,
                    int64_t position, int64_t length);

/* Moves the bytes that count strides describe between memory and packed. */
void strides_move(const struct stride *strides, int64_t count, char *memory, char *packed,
                  enum direction direction);

/* How far from its start a stream of this type is sure to go only forward in memory: for no bytes,
 * for one element, or for INT64_MAX. */
int64_t strides_ascending_bytes(const struct datatype *type);

/* Roughly the mean length of the pieces of a type that has data; INT64_MAX if it is dense. */
int64_t strides_mean_piece(const struct datatype *type);
