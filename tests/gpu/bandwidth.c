/* bandwidth [LARGEST]: GB/s of messages between two ranks, beside the driver's own copies, which
 * are what cudaMemcpy calls. Each figure is one way, with one transfer at a time. */
#include "gpu.h"

enum { SMALLEST = 8, LARGEST = 256 << 20, BYTES_PER_FIGURE = 1 << 30, MOST_TURNS = 500 };

struct memory {
    char *device, *other_device, *pooled, *pinned;
};

static int turns_for(long size, long largest) {
    long turns = BYTES_PER_FIGURE / LARGEST * largest / size;
    return turns < MOST_TURNS ? (int)turns : MOST_TURNS;
}

/* These give the seconds of one transfer, and leave out a first one. */
static double time_copies(char *to, const char *from, long size, int turns) {
    double start = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    gpu_enter();
    for (int turn = -1; turn < turns && world_rank == 0; turn++) {
        start = turn ? start : MPI_Wtime();
        CUDA(copy_blocking(to, from, size));
        CUDA(await_context());
    }
    gpu_leave();
    return (MPI_Wtime() - start) / turns;
}

static double time_messages(char *memory, long size, int turns) {
    double start = 0;
    for (int turn = -2; turn < 2 * turns; turn++) {
        start = turn ? start : MPI_Wtime();
        if ((turn + world_rank) % 2 == 0)
            MPI_Send(memory, (int)size, MPI_BYTE, !world_rank, 0, MPI_COMM_WORLD);
        else
            MPI_Recv(memory, (int)size, MPI_BYTE, !world_rank, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    }
    return (MPI_Wtime() - start) / turns / 2;
}

static double time_sums(const struct memory *memory, long size, int turns) {
    double start = 0;
    for (int turn = -1; turn < turns; turn++) {
        start = turn ? start : MPI_Wtime();
        MPI_Allreduce(memory->device, memory->other_device, (int)(size / 4), MPI_FLOAT, MPI_SUM,
                      MPI_COMM_WORLD);
    }
    return (MPI_Wtime() - start) / turns;
}

static void measure(const struct memory *memory, long size, int turns) {
    double seconds[5];
    seconds[0] = time_copies(memory->other_device, memory->device, size, turns);
    seconds[1] = time_messages(memory->device, size, turns);
    seconds[2] = time_copies(memory->pinned, memory->device, size, turns);
    seconds[3] = time_messages(memory->pooled, size, turns);
    seconds[4] = time_sums(memory, size, turns);
    if (world_rank)
        return;
    printf("%10ld", size);
    for (int i = 0; i < COUNT_OF(seconds); i++)
        printf(" %15.3f", (double)size / seconds[i] / 1e9);
    printf(" %15.1f\n", seconds[1] * 1e6);
}

int main(int count, char **arguments) {
    check_start();
    CHECK_EQUAL(world_size, 2);
    long largest = count > 1 ? strtol(arguments[1], NULL, 10) : LARGEST;
    struct memory memory = {gpu_allocate(ON_DEVICE, largest), gpu_allocate(ON_DEVICE, largest),
                            gpu_allocate(POOLED, largest), gpu_allocate(PINNED, largest)};
    gpu_upload(memory.device, memset(memory.pinned, 0, largest), largest);
    if (world_rank == 0)
        printf("%10s %15s %15s %15s %15s %15s %15s\n", "bytes", "cuMemcpy D-D", "message",
               "cuMemcpy D-H", "staged message", "allreduce", "message, us");
    for (long size = SMALLEST; size <= largest; size *= size < 1 << 18 ? 32 : 4)
        measure(&memory, size, turns_for(size, largest));
    return check_finish();
}
