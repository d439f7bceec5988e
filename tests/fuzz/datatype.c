/* A datatype as another process describes it. One that is accepted must stay within its bounds. */
#include "base/memory.h"
#include "fuzz.h"
#include "type/buffer.h"

enum { RUN, LOOP, LIST, NO_BASIC = -1, LARGEST_USED = 1 << 16 };

static void move_through(struct datatype *type) {
    char *memory = memory_zeroed((size_t)type->true_extent, 1);
    char *packed = memory_zeroed((size_t)type->size, 1);
    struct buffer buffer = buffer_of((char *)((uintptr_t)memory - type->true_lower_bound), 1, type);
    buffer_read(&buffer, 0, packed, type->size);
    buffer_write(&buffer, type->size / 3, packed, type->size / 2);
    free(memory);
    free(packed);
}

static void check_round_trip(const struct datatype *type) {
    struct datatype *copy = NULL;
    int64_t length;
    void *bytes = datatype_serialise(type, &length);
    FUZZ_CHECK(!datatype_deserialise(bytes, length, &copy));
    FUZZ_CHECK(copy->size == type->size && copy->true_lower_bound == type->true_lower_bound &&
               copy->true_extent == type->true_extent && copy->extent == type->extent);
    datatype_release(copy);
    free(bytes);
}

bool fuzz_read(char *bytes, size_t size) {
    struct datatype *type;
    if (datatype_deserialise(bytes, (int64_t)size, &type))
        return false;
    check_round_trip(type);
    if (type->size <= LARGEST_USED && type->true_extent <= LARGEST_USED &&
        type->true_lower_bound == (int32_t)type->true_lower_bound)
        move_through(type);
    datatype_release(type);
    return true;
}

#define SEED(verdict, ...)                                                                         \
    fuzz_seed(verdict, (int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}))

static void seed_deep_nesting(void) {
    enum { LEVELS = 100000 };
    int64_t(*words)[3] = memory_zeroed(LEVELS, sizeof *words);
    for (int level = 1; level < LEVELS - 1; level++)
        memcpy(words[level], (int64_t[]){0, LIST, 1}, sizeof *words);
    FUZZ_CHECK(!fuzz_read((char *)words, LEVELS * sizeof *words));
    free(words);
}

void fuzz_start(void) {
    datatype_start();
    SEED(ACCEPTED_INPUT, DATATYPE_INT, 0, 64, 0, LOOP, 40, -24, 8, RUN, 4);
    SEED(ACCEPTED_INPUT, NO_BASIC, -8, 900, 0, LIST, 3, 0, RUN, 3, 5, RUN, 9, 32, LOOP, 20, 40, 0,
         LIST, 2, 0, RUN, 1, 7, LOOP, 3, 4, 0, RUN, 2);
    SEED(REFUSED_INPUT, NO_BASIC, 0, 8, 0, LOOP, INT64_MAX, 2, 0, RUN, 2);
    seed_deep_nesting();
}
