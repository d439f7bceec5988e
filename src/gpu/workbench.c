#include "gpu/workbench.h"

#include "base/numbers.h"
#include "gpu/driver.h"
#include "gpu/lane.h"

bool workbench_take(struct workbench *bench, const struct gpu_place *place,
                    struct combination combination) {
    struct lane *lane = lane_of(place->context);
    struct kernel *kernel = &lane->combiners[combination.op][combination.number];
    char source[COMBINE_SOURCE_SIZE] = "";
    if (!kernel->tried)
        combine_write_source(source, combination);
    if (lane->bench_is_taken || !lane_compile(lane, kernel, source, COMBINE_NAME))
        return false;
    if (!lane->bench) {
        void *memory = NULL;
        driver_enter(lane->context);
        lane->bench = driver.allocate(&memory, WORKBENCH_SIZE) ? NULL : memory;
        driver_leave();
    }
    *bench = (struct workbench){*place, lane->bench, kernel->function, combine_width(combination)};
    return lane->bench_is_taken = lane->bench != NULL;
}

void workbench_give(const struct workbench *bench) {
    lane_of(bench->place.context)->bench_is_taken = false;
}

void workbench_combine(const struct workbench *bench, struct gpu_batch *batch, char *out,
                       const char *left, const char *right, int64_t length) {
    unsigned count = (unsigned)(length / bench->width);
    void *arguments[] = {&out, &left, &right, &count};
    gpu_launch(batch, bench->kernel, divide_up(count, COMBINE_BLOCK_THREADS), COMBINE_BLOCK_THREADS,
               arguments);
}
