/* One-sided calls with device memory at the origin, in the window, or both. */
#include "words.h"

enum flavor { CREATED, DYNAMIC, ALLOCATED };

struct scene {
    MPI_Win window;
    struct words exposed;
    MPI_Aint start; /* of the target's memory */
    int target, source;
    enum memory_kind origin_kind;
    int count;
    bool is_passive;
};

static void open_epoch(const struct scene *scene) {
    if (scene->is_passive) {
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, scene->target, 0, scene->window);
    } else {
        MPI_Win_fence(0, scene->window);
    }
}

static void close_epoch(const struct scene *scene) {
    if (scene->is_passive) {
        MPI_Win_unlock(scene->target, scene->window);
        MPI_Barrier(MPI_COMM_WORLD);
    } else {
        MPI_Win_fence(MPI_MODE_NOSUCCEED, scene->window);
    }
}

/* The strides are 1 or 2 words. */
static void transfers(const struct scene *scene, long here, long there) {
    int count = scene->count, target = scene->target;
    MPI_Datatype types[3] = {[2] = every_other_word(count)};
    MPI_Type_contiguous(count, MPI_INT, &types[1]);
    MPI_Type_commit(&types[1]);
    struct words out = words_make(scene->origin_kind, 2L * count, world_rank);
    struct words in = words_make(scene->origin_kind, 2L * count, UNTOUCHED_WORD);
    open_epoch(scene);
    MPI_Put(out.memory, 1, types[here], target, scene->start, 1, types[there], scene->window);
    close_epoch(scene);
    open_epoch(scene);
    MPI_Accumulate(out.memory, 1, types[here], target, scene->start, 1, types[there], MPI_SUM,
                   scene->window);
    MPI_Get_accumulate(out.memory, 1, types[here], in.memory, 1, types[here], target, scene->start,
                       1, types[there], MPI_SUM, scene->window);
    close_epoch(scene);
    for (long i = 0; i < count; i++) {
        scene->exposed.model[i * there] = 3 * word_of(scene->source, i * here);
        in.model[i * here] = 2 * out.model[i * here];
    }
    words_check(&scene->exposed);
    words_check(&in);
    open_epoch(scene);
    MPI_Get(in.memory, 1, types[here], target, scene->start, 1, types[there], scene->window);
    close_epoch(scene);
    for (long i = 0; i < count; i++)
        in.model[i * here] = 3 * out.model[i * here];
    words_end(&in);
    words_end(&out);
    MPI_Type_free(&types[1]);
    MPI_Type_free(&types[2]);
}

/* The words are the new value, the one to compare with, and two results. */
static void atomics(const struct scene *scene) {
    struct words words = words_make(scene->origin_kind, 4, 1);
    int *memory = words.memory;
    words.model[1] = words.model[0];
    words.model[0] = 77;
    words_load(&words);
    open_epoch(scene);
    MPI_Fetch_and_op(&memory[1], &memory[2], MPI_INT, scene->target, scene->start, MPI_REPLACE,
                     scene->window);
    MPI_Compare_and_swap(memory, &memory[1], &memory[3], MPI_INT, scene->target, scene->start,
                         scene->window);
    close_epoch(scene);
    words.model[2] = 3 * word_of(world_rank, 0);
    words.model[3] = words.model[1];
    words_end(&words);
    scene->exposed.model[0] = 77;
    words_check(&scene->exposed);
}

static void make_window(struct scene *scene, enum flavor flavor) {
    struct words *exposed = &scene->exposed;
    MPI_Aint size = exposed->count * (MPI_Aint)sizeof(int), address = (MPI_Aint)exposed->memory;
    if (flavor == CREATED) {
        MPI_Win_create(exposed->memory, size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &scene->window);
    } else if (flavor == ALLOCATED) {
        MPI_Win_allocate(size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &exposed->memory, &scene->window);
        words_load(exposed);
    } else {
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &scene->window);
        MPI_Win_attach(scene->window, exposed->memory, size);
        MPI_Sendrecv(&address, 1, MPI_AINT, scene->source, 0, &scene->start, 1, MPI_AINT,
                     scene->target, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void play(enum flavor flavor, enum memory_kind window_kind, enum memory_kind origin_kind) {
    enum { LONG = 40000 };
    struct scene scene = {.exposed = words_make(window_kind, 2L * LONG, UNTOUCHED_WORD),
                          .origin_kind = origin_kind};
    int *memory = scene.exposed.memory;
    scene.target = (world_rank + 1) % world_size;
    scene.source = (world_rank + world_size - 1) % world_size;
    make_window(&scene, flavor);
    for (int i = 0; i < 8; i++) {
        check_case("flavor %d, window kind %d, origin kind %d, turn %d", flavor, window_kind,
                   origin_kind, i);
        scene.count = i & 4 ? LONG : 5;
        scene.is_passive = __builtin_parity(i);
        transfers(&scene, 1 + i % 2, 1 + i / 2 % 2);
        atomics(&scene);
    }
    MPI_Win_free(&scene.window);
    CHECK_EQUAL(gpu_double_count("double_mappings"), 0);
    gpu_free(window_kind, memory);
    free(scene.exposed.model);
}

int main(void) {
    check_start();
    bytes_counted(true);
    play(CREATED, ON_DEVICE, ON_DEVICE);
    if (world_rank == 0 && world_size > 1)
        CHECK_EQUAL(bytes_counted(true) > 0, expects_ipc());
    play(CREATED, ON_DEVICE, ON_HOST);
    play(CREATED, ON_HOST, ON_DEVICE);
    play(CREATED, world_rank ? MANAGED : POOLED, MANAGED);
    play(DYNAMIC, ON_DEVICE, world_rank ? ON_HOST : ON_DEVICE);
    play(ALLOCATED, ON_HOST, ON_DEVICE);
    return check_finish();
}
