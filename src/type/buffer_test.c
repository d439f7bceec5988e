/* Bounds, packing and copying of random nested datatypes, against a model of their type maps. */
#include <sys/mman.h>

#include "type/buffer.h"
#include "type/cpu.h"
#include "type/model_test.h"
#include "type/pack.h"

enum { TYPES_PER_TEST = 4000, MAX_SPAN = 1 << 18 };

static void check_bounds(const struct model *model, const struct datatype *type) {
    int64_t lower = 0;
    int64_t upper = 0;
    find_edge(model, DATA, false, &lower);
    find_edge(model, DATA, true, &upper);
    assert_int_equal(type->lower_bound, bound(model, false));
    assert_int_equal(type->extent, extent_of(model));
    assert_int_equal(type->true_lower_bound, lower);
    assert_int_equal(type->true_extent, upper - lower);
}

static void check_element_counts(const struct model *elements, const struct datatype *type) {
    int64_t bytes = 0;
    int64_t count = 0;
    for (int64_t i = 0; i < elements->count; i++) {
        if (elements->entries[i].kind != DATA)
            continue;
        if (elements->entries[i].size > 1)
            assert_int_equal(datatype_get_elements(type, bytes + 1), DATATYPE_UNDEFINED);
        bytes += elements->entries[i].size;
        int64_t back = 0;
        assert_int_equal(datatype_get_elements(type, bytes), ++count);
        assert_false(datatype_bytes_of_elements(type, count, &back));
        assert_int_equal(back, bytes);
    }
}

/* Some elements in memory that ends where they do, with the place there of each stream byte. */
struct sample {
    int64_t count, size, lowest, span;
    int64_t *places;
    bool overlapping;
    char *memory, *packed;
};

static char *random_bytes(int64_t size) {
    char *bytes = memory_allocate(max64(size, 1));
    for (int64_t i = 0; i < size; i++)
        bytes[i] = (char)scramble(++random_state);
    return bytes;
}

static void fill_sample(struct sample *sample, const struct model *elements) {
    sample->memory = random_bytes(sample->span);
    sample->packed = memory_allocate(sample->size + 1);
    sample->places = memory_zeroed(sample->size + 1, sizeof *sample->places);
    bool *used = memory_zeroed(sample->span + 1, sizeof *used);
    int64_t position = 0;
    for (int64_t i = 0; i < elements->count; i++) {
        for (int64_t byte = 0; byte < elements->entries[i].size; byte++, position++) {
            assert_true(position < sample->size);
            int64_t place = elements->entries[i].offset + byte - sample->lowest;
            sample->places[position] = place;
            sample->packed[position] = sample->memory[place];
            sample->overlapping |= used[place];
            used[place] = true;
        }
    }
    assert_int_equal(position, sample->size);
    free(used);
}

static char *origin_of(const struct sample *sample, const char *memory) {
    return (char *)((intptr_t)memory - sample->lowest);
}

static void check_pieces(const struct sample *sample, const struct buffer *buffer, int64_t position,
                         int64_t end) {
    while (position < end) {
        struct piece pieces[5];
        int count = buffer_pieces(buffer, position, end - position, pieces, COUNT_OF(pieces));
        assert_in_range(count, 1, COUNT_OF(pieces));
        for (int i = 0; i < count; i++) {
            int64_t place = (intptr_t)buffer->address + pieces[i].offset - (intptr_t)sample->memory;
            assert_in_range(pieces[i].length, 1, end - position);
            for (int64_t byte = 0; byte < pieces[i].length; byte++)
                assert_int_equal(place++, sample->places[position++]);
            assert_true(position == end || sample->places[position] != place);
        }
    }
}

static void check_range(const struct sample *sample, struct datatype *type, int64_t position,
                        int64_t length) {
    enum { GUARD = 64 };
    struct buffer buffer = buffer_of(origin_of(sample, sample->memory), sample->count, type);
    char *out = random_bytes(length + GUARD);
    char guard[GUARD];
    memcpy(guard, out + length, GUARD);
    buffer_read(&buffer, position, out, length);
    assert_memory_equal(out, sample->packed + position, length);
    assert_memory_equal(out + length, guard, GUARD);
    check_pieces(sample, &buffer, position, position + length);
    if (!sample->overlapping && sample->span) {
        char *memory = memory_zeroed(sample->span, 1);
        char *expected = memory_zeroed(sample->span, 1);
        memset(memory, 0x5a, sample->span);
        memset(expected, 0x5a, sample->span);
        for (int64_t i = 0; i < length; i++)
            expected[sample->places[position + i]] = out[i];
        buffer = buffer_of(origin_of(sample, memory), sample->count, type);
        buffer_write(&buffer, position, out, length);
        assert_int_equal(memcmp(memory, expected, sample->span), 0);
        free(memory);
        free(expected);
    }
    free(out);
}

static void check_copies(const struct sample *sample, struct datatype *type) {
    char *origin = origin_of(sample, sample->memory);
    struct buffer from = buffer_of(origin, sample->count, type);
    char *external = memory_allocate(sample->size + 1);
    for (int through_external = 0; through_external < 2; through_external++) {
        char *memory = memory_zeroed(sample->span + 1, 1);
        struct buffer to = buffer_of(origin_of(sample, memory), sample->count, type);
        int64_t packed = 0;
        int64_t unpacked = 0;
        if (through_external) {
            assert_false(pack_external("external32", origin, sample->count, type, external,
                                       sample->size, &packed));
            assert_false(unpack_external("external32", external, packed, &unpacked,
                                         origin_of(sample, memory), sample->count, type));
        } else {
            buffer_copy(&to, &from, sample->size);
        }
        for (int64_t i = 0; i < sample->size; i++)
            assert_int_equal(memory[sample->places[i]], sample->packed[i]);
        free(memory);
    }
    free(external);
}

static void check_data(const struct sample *sample, const struct model *model) {
    int64_t length = 0;
    void *description = datatype_serialise(model->type, &length);
    struct datatype *remote = NULL;
    assert_int_equal(datatype_deserialise(description, pick(0, length - 1), &remote), ERROR_INTERN);
    assert_false(datatype_deserialise(description, length, &remote));
    check_bounds(model, remote);
    assert_ptr_equal(remote->basic, model->type->basic);
    check_range(sample, remote, 0, sample->size);
    check_range(sample, model->type, 0, sample->size);
    for (int i = 0; i < 6; i++) {
        int64_t position = pick(0, sample->size);
        int64_t left = sample->size - position;
        check_range(sample, model->type, position, pick(0, i % 2 ? left : min64(left, 100)));
    }
    check_copies(sample, model->type);
    datatype_release(remote);
    free(description);
}

static void check_random_types(uint64_t seed) {
    random_state = seed << 32;
    for (int i = 0; i < TYPES_PER_TEST; i++) {
        struct model model = random_type((int)pick(1, 4));
        datatype_commit(model.type);
        check_bounds(&model, model.type);
        struct sample sample = {.count = pick(1, model.count < 20 ? 150 : 3)};
        struct model elements = {0};
        append_block(&elements, &model, 0, sample.count);
        sample.size = sample.count * model.type->size;
        find_edge(&elements, DATA, false, &sample.lowest);
        find_edge(&elements, DATA, true, &sample.span);
        sample.span -= sample.lowest;
        if (sample.span <= MAX_SPAN) {
            check_element_counts(&elements, model.type);
            fill_sample(&sample, &elements);
            check_data(&sample, &model);
        }
        free(sample.places);
        free(sample.memory);
        free(sample.packed);
        free(elements.entries);
        discard(model);
    }
    for (uint32_t number = DATATYPE_NAMED_COUNT; number < datatype_pool.count; number++)
        assert_null(pool_find(&datatype_pool, number));
}

static void random_types_match_the_model_with_this_cpus_kernels(void **state) {
    (void)state;
    cpu_start();
    check_random_types(1);
}

static void random_types_match_the_model_with_portable_kernels(void **state) {
    (void)state;
    cpu_vectors = VECTORS_BASELINE;
    check_random_types(2);
}

/* The data ends at a page that nobody may read or write. */
static void no_kernel_reaches_past_the_last_block(void **state) {
    (void)state;
    enum { ROOM = 1 << 16, COUNT = 37 };
    cpu_start();
    char *pages = mmap(NULL, 4 * ROOM, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_false(mprotect(pages, ROOM, PROT_READ | PROT_WRITE));
    assert_false(mprotect(pages + 2 * ROOM, ROOM, PROT_READ | PROT_WRITE));
    for (int64_t length = 1; length < 600; length++) {
        struct datatype *type = NULL;
        assert_false(datatype_vector(COUNT, length, length + 3, datatype_named(DATATYPE_BYTE),
                                     false, &type));
        datatype_commit(type);
        struct buffer buffer = buffer_of(pages + ROOM - type->extent, 1, type);
        char *packed = pages + 3 * ROOM - type->size;
        memset(packed, (int)length, type->size);
        buffer_write(&buffer, 0, packed, type->size);
        memset(packed, ~(int)length, type->size);
        buffer_read(&buffer, 0, packed, type->size);
        for (int64_t i = 0; i < type->size; i++)
            assert_int_equal(packed[i], (char)length);
        datatype_release(type);
    }
    munmap(pages, 4 * ROOM);
}

int main(void) {
    datatype_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_types_match_the_model_with_this_cpus_kernels),
        cmocka_unit_test(random_types_match_the_model_with_portable_kernels),
        cmocka_unit_test(no_kernel_reaches_past_the_last_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
