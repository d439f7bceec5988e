/* blocks.h - one side of a collective that moves data: a block of integers for each peer, with the
 * arguments that describe them to the plain, v and w forms. */
#pragma once

#include <limits.h>

#include "collective.h"

/* The same integers under three type maps. */
enum layout { PLAIN, SPACED, LUMPED, LAYOUTS };

struct blocks {
    int *memory, *expected, length;
    int block_count, stride, lengths[MOST_RANKS];
    int count; /* the plain forms */
    MPI_Datatype type;
    int offsets[MOST_RANKS];                         /* the v forms, with lengths and type */
    int w_counts[MOST_RANKS], w_offsets[MOST_RANKS]; /* the w forms */
    MPI_Aint w_addresses[MOST_RANKS];
    MPI_Datatype w_types[MOST_RANKS];
};

/* A side that the call ignores. */
#define NO_BLOCKS ((struct blocks){.type = MPI_DATATYPE_NULL})

static inline MPI_Datatype integers_type(int count, int stride) {
    MPI_Datatype vector, type;
    MPI_Type_vector(count, 1, stride, MPI_INT, &vector);
    MPI_Type_create_resized(vector, 0, (MPI_Aint)sizeof(int) * count * stride, &type);
    MPI_Type_free(&vector);
    MPI_Type_commit(&type);
    return type;
}

/* Takes block_count and lengths. Blocks of varying lengths lie in reverse order, with gaps. */
static inline void blocks_lay_out(struct blocks *blocks, enum layout layout, int varying) {
    int lumped = layout == LUMPED && !varying, end = 0;
    blocks->stride = layout == SPACED ? 2 : 1;
    blocks->count = lumped ? 1 : blocks->lengths[0];
    blocks->type =
        layout == PLAIN ? MPI_INT : integers_type(lumped ? blocks->lengths[0] : 1, blocks->stride);
    for (int turn = 0; turn < blocks->block_count; turn++) {
        int i = varying ? blocks->block_count - 1 - turn : turn;
        blocks->offsets[i] = end + varying;
        end = blocks->offsets[i] + blocks->lengths[i];
        blocks->w_offsets[i] = blocks->offsets[i] * blocks->stride * (int)sizeof(int);
        blocks->w_addresses[i] = blocks->w_offsets[i];
        blocks->w_counts[i] = i % 2 ? 1 : blocks->lengths[i];
        blocks->w_types[i] = integers_type(i % 2 ? blocks->lengths[i] : 1, blocks->stride);
    }
    blocks->length = end * blocks->stride + 1;
    blocks->memory = check_allocate(blocks->length, sizeof(int));
    blocks->expected = check_allocate(blocks->length, sizeof(int));
}

static inline void blocks_clear(struct blocks *blocks) {
    if (!blocks->memory)
        return;
    memset(blocks->memory, GAP, blocks->length * sizeof(int));
    memset(blocks->expected, GAP, blocks->length * sizeof(int));
}

/* Writes one block of image, which is the memory or what is expected of it. */
static inline void blocks_write(const struct blocks *blocks, int *image, int block, int from,
                                int to, enum round round) {
    unsigned value = ((from * 2 * MOST_RANKS + to) * ROUNDS + round) * 2654435761U;
    int *at = image + (size_t)blocks->offsets[block] * blocks->stride;
    for (int i = 0, length = blocks->lengths[block], stride = blocks->stride; i < length; i++)
        at[(size_t)i * stride] = (int)((value + i) & INT_MAX);
}

/* Data to send, which the call must leave as it is. */
static inline void blocks_offer(struct blocks *blocks, int block, int from, int to,
                                enum round round) {
    blocks_write(blocks, blocks->memory, block, from, to, round);
    blocks_write(blocks, blocks->expected, block, from, to, round);
}

static inline void blocks_check(const struct blocks *blocks, enum round round) {
    if (blocks->memory)
        check_integers(blocks->memory, blocks->expected, blocks->length, round);
}

static inline void blocks_free(struct blocks *blocks) {
    if (blocks->type != MPI_INT && blocks->type != MPI_DATATYPE_NULL)
        MPI_Type_free(&blocks->type);
    for (int i = 0; i < blocks->block_count; i++)
        MPI_Type_free(&blocks->w_types[i]);
    free(blocks->memory);
    free(blocks->expected);
}
