/* trial.h - one seeded case of a property test: a random communicator, a random type signature,
 * and buffers beside their expected content. CHECK_SEED and CHECK_TRIALS choose other cases.
 * With CHECK_MEMORY=mixed, most buffers are in a GPU's memory. */
#pragma once

#include "../coll/collective.h"
#include "gpu.h"
#include "shapes.h"

/* Amounts of data are counted in bundles of MOST_BLOCKS units, which every layout divides. */
enum { MARGIN = 64, UNTOUCHED = 0xee, LARGEST_BLOCK = 300000 };

struct trial {
    struct dice shared, own; /* the first rolls the same on every process */
    uint64_t seed;
    struct shape unit;
    int bundles;
    enum round first_round, last_round; /* of a collective */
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
    enum memory_kind kind;
    unsigned char *foreign; /* NULL, or the memory that buffer lies in, of which actual is a copy */
};

enum spacing { DENSE, SCATTERED, SCATTERED_SHAPES };

static inline const struct shape *side_shape(const struct side *side, int block) {
    return &side->shapes[side->has_many_shapes ? block : 0];
}

static inline long side_bytes(const struct side *side, int block) {
    return side->counts[block] * side_shape(side, block)->size;
}

static inline long side_origin(const struct side *side) {
    return side->buffer - (side->foreign ? side->foreign : side->actual);
}

/* It leaves the dice as they are, so that a seed gives the same calls in any memory. */
static inline void side_choose_memory(struct side *side, const struct dice *dice) {
    static const enum memory_kind kinds[] = {ON_HOST, ON_DEVICE, ON_DEVICE, ON_DEVICE,
                                             ON_HOST, MANAGED,   POOLED};
    uint64_t chance = mix(dice->state, world_rank);
    side->kind = getenv("CHECK_MEMORY") ? kinds[chance % COUNT_OF(kinds)] : ON_HOST;
    side->foreign = side->kind == ON_HOST ? NULL : gpu_allocate(side->kind, side->length);
    if (side->foreign)
        gpu_upload(side->foreign, side->actual, side->length);
}

/* Brings actual up to date. */
static inline void side_fetch(const struct side *side) {
    if (side->foreign)
        gpu_download(side->actual, side->foreign, side->length);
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
    side_choose_memory(side, dice);
    side->buffer = (side->foreign ? side->foreign : side->actual) +
                   round_up(MARGIN / 2 - origin % ALIGNMENT, ALIGNMENT) -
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
    if (side->foreign)
        gpu_free(side->kind, side->foreign);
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
    return side->expected + side_origin(side) + side->byte_places[block] +
           shape_locate(side_shape(side, block), byte);
}

/* A key names the data of one block. */
static inline unsigned char content(uint64_t key, long byte) {
    return (unsigned char)mix(key, byte);
}

/* Only so many bytes of the block. */
static inline void side_expect_first(struct side *side, int block, uint64_t key, long bytes) {
    const struct shape *shape = side_shape(side, block);
    long start = side_origin(side) + side->byte_places[block];
    for (long byte = 0; byte < bytes; start += extent_of(shape))
        for (long i = 0; i < shape->size && byte < bytes; i++)
            side->expected[start + shape->offsets[i]] = content(key, byte++);
}

static inline void side_expect(struct side *side, int block, uint64_t key) {
    side_expect_first(side, block, key, side_bytes(side, block));
}

/* Makes the real memory what the model holds. */
static inline void side_load(struct side *side) {
    memcpy(side->actual, side->expected, side->length);
    if (side->foreign)
        gpu_upload(side->foreign, side->actual, side->length);
}

/* The gaps and margins count too. */
static inline void side_check(const struct side *side) {
    side_fetch(side);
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

/* One or two parts of an intracommunicator in any order, or two parts against each other. The
 * caller frees the result's communicator. */
static inline struct team team_random(struct dice *dice, const struct team *parent) {
    int colors[MOST_RANKS] = {0}, keys[MOST_RANKS] = {0};
    int leaders[2] = {-1, -1}, parts = 1 + roll(dice, 2);
    roll_order(dice, parent->size, keys);
    for (int rank = 0; rank < parent->size; rank++) {
        int color = colors[rank] = roll(dice, parts);
        if (leaders[color] < 0 || keys[rank] < keys[leaders[color]])
            leaders[color] = rank;
    }
    MPI_Comm part, inter;
    int color = colors[parent->rank];
    MPI_Comm_split(parent->comm, color, keys[parent->rank], &part);
    if (leaders[0] < 0 || leaders[1] < 0 || roll(dice, 2))
        return team_of("a part", part, 0);
    MPI_Intercomm_create(part, 0, parent->comm, leaders[!color], 0, &inter);
    MPI_Comm_free(&part);
    return team_of("an intercommunicator", inter, color);
}

/* Its unit is for the caller to free, and its size and team to choose. */
static inline struct trial trial_begin(uint64_t seed, int deepest_unit) {
    struct trial trial = {
        {seed}, {mix(seed, world_rank + 1)}, .seed = seed, .last_round = PERSISTENT_AGAIN};
    trial.unit = shape_random(&trial.shared, roll(&trial.shared, deepest_unit + 1));
    shape_commit(&trial.unit);
    return trial;
}

/* Sizes spread over every power of two up to LARGEST_BLOCK, and include nothing at all. */
static inline int run_trials(void (*body)(struct trial *trial), long trials) {
    check_start();
    CHECK(world_size <= MOST_RANKS);
    struct team world = team_of("the world", MPI_COMM_WORLD, 0);
    long first = setting_or("CHECK_SEED", 1000L * world_size);
    for (long seed = first; seed < first + setting_or("CHECK_TRIALS", trials); seed++) {
        check_case("CHECK_SEED=%ld", seed);
        struct trial trial = trial_begin(seed, 3);
        long most = (LARGEST_BLOCK >> roll(&trial.shared, 14)) / MOST_BLOCKS / trial.unit.size;
        trial.bundles = roll(&trial.shared, 16) ? 1 + roll(&trial.shared, (int)most + 1) : 0;
        struct team team = team_random(&trial.shared, &world);
        trial.team = &team;
        body(&trial);
        MPI_Comm_free(&team.comm);
        shape_free(&trial.unit);
    }
    return check_finish();
}
