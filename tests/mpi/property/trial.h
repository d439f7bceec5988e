/* trial.h - one seeded case of a property test: a random communicator, a random type signature,
 * and buffers beside their expected content. CHECK_SEED and CHECK_TRIALS choose other cases. */
#pragma once

#include "../coll/collective.h"
#include "shapes.h"

/* Amounts of data are counted in bundles of MOST_BLOCKS units, which every layout divides. */
enum { MARGIN = 64, UNTOUCHED = 0xee, LARGEST_BLOCK = 300000 };

struct trial {
    struct dice shared, own; /* the first rolls the same on every process */
    uint64_t seed;
    struct shape unit;
    int bundles;
    const struct team *team;
};

/* The blocks of one buffer argument. */
struct side {
    int blocks, has_many_shapes;
    struct shape shapes[MOST_RANKS];
    MPI_Datatype types[MOST_RANKS];
    int counts[MOST_RANKS], places[MOST_RANKS], byte_places[MOST_RANKS];
    long length;
    unsigned char *actual, *expected, *buffer;
};

enum spacing { DENSE, SCATTERED, SCATTERED_SHAPES };

static inline const struct shape *side_shape(const struct side *side, int block) {
    return &side->shapes[side->has_many_shapes ? block : 0];
}

static inline long side_bytes(const struct side *side, int block) {
    return side->counts[block] * side_shape(side, block)->size;
}

/* Places the blocks, whose shapes and counts are set, and allocates the memory. */
static inline void side_place(struct side *side, struct dice *dice, enum spacing spacing) {
    int order[MOST_RANKS];
    roll_order(dice, side->blocks, order);
    long at = 0, origin = side->has_many_shapes ? 0 : side->shapes[0].low;
    for (int i = 0; i < side->blocks; i++) {
        int block = spacing == DENSE ? i : order[i];
        const struct shape *shape = side_shape(side, block);
        CHECK(extent_of(shape) > 0);
        at += spacing == DENSE ? 0 : roll(dice, 2) * extent_of(shape);
        side->types[block] = shape->type;
        side->places[block] = (int)(at / extent_of(shape));
        side->byte_places[block] = (int)(at + origin - shape->low);
        at += side->counts[block] * extent_of(shape);
    }
    side->length = at + 2L * MARGIN;
    side->actual = memset(check_allocate(side->length, 1), UNTOUCHED, side->length);
    side->expected = memset(check_allocate(side->length, 1), UNTOUCHED, side->length);
    side->buffer = side->actual + round_up(MARGIN / 2 - origin % ALIGNMENT, ALIGNMENT) -
                   origin / ALIGNMENT * ALIGNMENT;
}

static inline void side_make(struct side *side, struct dice *dice, const struct shape *unit,
                             int blocks, const int *bundles, enum spacing spacing) {
    CHECK(blocks > 0);
    *side = (struct side){.blocks = blocks, .has_many_shapes = spacing == SCATTERED_SHAPES};
    for (int i = 0; i < blocks; i++) {
        if (i == 0 || side->has_many_shapes)
            side->shapes[i] = shape_layout(dice, unit, roll_divisor(dice, MOST_BLOCKS));
        side->counts[i] = (int)(unit->size * MOST_BLOCKS * bundles[i] / side_shape(side, i)->size);
    }
    side_place(side, dice, spacing);
}

static inline void side_free_memory(struct side *side) {
    free(side->actual);
    free(side->expected);
}

static inline void side_free(struct side *side) {
    for (int i = 0; i < (side->has_many_shapes ? side->blocks : 1); i++)
        shape_free(&side->shapes[i]);
    side_free_memory(side);
}

/* One byte of a block's data, in the model. */
static inline unsigned char *side_byte(const struct side *side, int block, long byte) {
    return side->expected + (side->buffer - side->actual) + side->byte_places[block] +
           shape_locate(side_shape(side, block), byte);
}

/* A key names the data of one block. */
static inline unsigned char content(uint64_t key, long byte) {
    return (unsigned char)mix(key, byte);
}

static inline void side_expect(struct side *side, int block, uint64_t key) {
    for (long byte = 0; byte < side_bytes(side, block); byte++)
        *side_byte(side, block, byte) = content(key, byte);
}

/* Makes the real memory what the model holds. */
static inline void side_load(struct side *side) {
    memcpy(side->actual, side->expected, side->length);
}

/* The gaps and margins count too. */
static inline void side_check(const struct side *side) {
    if (memcmp(side->actual, side->expected, side->length) == 0)
        return;
    long at = 0;
    while (side->actual[at] == side->expected[at])
        at++;
    check_fail(__FILE__, __LINE__, "byte %ld of %ld is %d, not %d", at, side->length,
               side->actual[at], side->expected[at]);
}

static inline long setting_or(const char *name, long otherwise) {
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : otherwise;
}

static struct trial this_trial;
static void (*trial_body)(struct trial *trial);

static inline void trial_run_on(const struct team *team) {
    this_trial.team = team;
    trial_body(&this_trial);
}

/* One or two parts of the world in any order, or two parts against each other. */
static inline void trial_run_on_random_team(struct dice *dice) {
    int colors[MOST_RANKS], keys[MOST_RANKS], leaders[2] = {-1, -1}, parts = 1 + roll(dice, 2);
    roll_order(dice, world_size, keys);
    for (int rank = 0; rank < world_size; rank++) {
        int color = colors[rank] = roll(dice, parts);
        if (leaders[color] < 0 || keys[rank] < keys[leaders[color]])
            leaders[color] = rank;
    }
    MPI_Comm part, inter;
    int color = colors[world_rank];
    MPI_Comm_split(MPI_COMM_WORLD, color, keys[world_rank], &part);
    if (leaders[0] >= 0 && leaders[1] >= 0 && roll(dice, 2)) {
        MPI_Intercomm_create(part, 0, MPI_COMM_WORLD, leaders[!color], 0, &inter);
        run_on(trial_run_on, "an intercommunicator", inter, color);
        MPI_Comm_free(&inter);
    } else {
        run_on(trial_run_on, "a part", part, 0);
    }
    MPI_Comm_free(&part);
}

/* Sizes spread over every power of two up to LARGEST_BLOCK, and include nothing at all. */
static inline int run_trials(void (*body)(struct trial *trial), long trials) {
    check_start();
    CHECK(world_size <= MOST_RANKS);
    trial_body = body;
    long first = setting_or("CHECK_SEED", 1000L * world_size);
    for (long seed = first; seed < first + setting_or("CHECK_TRIALS", trials); seed++) {
        struct trial *trial = &this_trial;
        check_case("CHECK_SEED=%ld", seed);
        *trial = (struct trial){{seed}, {mix(seed, world_rank + 1)}, .seed = seed};
        trial->unit = shape_random(&trial->shared, roll(&trial->shared, 4));
        shape_commit(&trial->unit);
        long most = (LARGEST_BLOCK >> roll(&trial->shared, 14)) / MOST_BLOCKS / trial->unit.size;
        trial->bundles = roll(&trial->shared, 16) ? 1 + roll(&trial->shared, (int)most + 1) : 0;
        trial_run_on_random_team(&trial->shared);
        shape_free(&trial->unit);
    }
    return check_finish();
}
