/* An access of a later epoch wins over one of an earlier epoch, though long and short ones may
 * travel by different ways.
 * Ranks: 2 3 */
#include "check.h"

enum { COUNT = 40000, SHORT_ONES = 2000, STRIDE = COUNT / SHORT_ONES, ROUNDS = 6 };

static int memory[COUNT], values[COUNT];
static MPI_Win window;
static MPI_Group sources, targets;
static int next;

static void fence(void) {
    MPI_Win_fence(0, window);
}

static void post_and_start(void) {
    MPI_Win_post(sources, 0, window);
    MPI_Win_start(targets, 0, window);
}

static void complete_and_wait(void) {
    MPI_Win_complete(window);
    MPI_Win_wait(window);
}

static void lock(void) {
    MPI_Win_lock(MPI_LOCK_SHARED, next, 0, window);
}

static void unlock(void) {
    MPI_Win_unlock(next, window);
}

static void nothing(void) {}

static void overwrite(const char *name, void (*open)(void), void (*close)(void)) {
    static const int stale = -1;
    check_case("%s", name);
    for (int round = 0; round < ROUNDS; round++) {
        open();
        for (int i = 0; i < SHORT_ONES; i++)
            MPI_Put(&stale, 1, MPI_INT, next, (MPI_Aint)i * STRIDE, 1, MPI_INT, window);
        close();
        for (int i = 0; i < COUNT; i++)
            values[i] = round + i;
        open();
        MPI_Put(values, COUNT, MPI_INT, next, 0, COUNT, MPI_INT, window);
        close();
        memset(values, 0, sizeof values);
        open();
        MPI_Get(values, COUNT, MPI_INT, next, 0, COUNT, MPI_INT, window);
        close();
        for (int i = 0; i < COUNT; i++)
            CHECK_EQUAL(values[i], round + i);
    }
}

int main(void) {
    check_start();
    MPI_Group world;
    next = (world_rank + 1) % world_size;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &next, &targets);
    MPI_Group_incl(world, 1, &(int){(world_rank + world_size - 1) % world_size}, &sources);
    MPI_Win_create(memory, sizeof memory, sizeof *memory, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    fence();
    overwrite("fences", nothing, fence);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    overwrite("post and start", post_and_start, complete_and_wait);
    MPI_Barrier(MPI_COMM_WORLD);
    overwrite("locks", lock, unlock);
    MPI_Win_free(&window);
    MPI_Group_free(&world);
    MPI_Group_free(&sources);
    MPI_Group_free(&targets);
    return check_finish();
}
