/* Prints the most private memory of an idle rank, and the host's shared memory per rank after
 * all-to-alls with blocks of the given lengths, both in KiB.
 *   footprint [BYTES...] */
#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check.h"
#include "footprint.h"

enum { LONGEST_APART = 16 << 10 };

/* The pages that the host segment's file holds. */
static long shared_kibibytes(void) {
    DIR *files = opendir("/proc/self/fd");
    struct stat file = {0};
    CHECK(files);
    for (const struct dirent *entry; (entry = readdir(files));) {
        char target[64] = "";
        if (readlinkat(dirfd(files), entry->d_name, target, sizeof target - 1) > 0 &&
            strstr(target, "memfd:muster"))
            fstatat(dirfd(files), entry->d_name, &file, 0);
    }
    closedir(files);
    CHECK(file.st_blocks > 0);
    return file.st_blocks / 2;
}

/* Where long blocks for all would not fit the machine, each rank receives them in one place. */
static void exchange(int length) {
    int step = length > LONGEST_APART ? 0 : length;
    size_t size = (size_t)world_size * step + length;
    char *out = check_allocate(size, 1), *in = check_allocate(size, 1);
    int *counts = check_allocate(world_size, sizeof(int));
    int *offsets = check_allocate(world_size, sizeof(int));
    memset(out, 7, size);
    for (int rank = 0; rank < world_size; rank++) {
        counts[rank] = length;
        offsets[rank] = rank * step;
    }
    MPI_Alltoallv(out, counts, offsets, MPI_CHAR, in, counts, offsets, MPI_CHAR, MPI_COMM_WORLD);
    CHECK(memcmp(in, out, step ? size - length : size) == 0);
    if (step)
        MPI_Alltoall(out, length, MPI_CHAR, in, length, MPI_CHAR, MPI_COMM_WORLD);
    free(offsets);
    free(counts);
    free(in);
    free(out);
}

int main(int argc, char **argv) {
    check_start();
    MPI_Barrier(MPI_COMM_WORLD);
    long idle = private_kibibytes();
    CHECK(idle > 0);
    MPI_Allreduce(MPI_IN_PLACE, &idle, 1, MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
    for (int i = 1; i < argc; i++)
        exchange((int)strtol(argv[i], NULL, 10));
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 0)
        printf("%ld %ld\n", idle, shared_kibibytes() / world_size);
    return check_finish();
}
