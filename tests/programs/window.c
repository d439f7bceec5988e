/* window MEBIBYTES: rank 0 fills a shared window of that size with ones, and the last rank prints
 * their sum. Where the window cannot be had, each rank prints the error's class instead. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    int rank = 0, ranks = 0, unit = 0, class = 0;
    char *base = NULL;
    MPI_Win window;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Aint size = rank == 0 && argc > 1 ? strtol(argv[1], NULL, 10) << 20 : 0;
    MPI_Error_class(MPI_Win_allocate_shared(size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window),
                    &class);
    if (class != MPI_SUCCESS) {
        puts(class == MPI_ERR_NO_MEM ? "no memory" : "another error");
        return MPI_Finalize();
    }
    if (size)
        memset(base, 1, size);
    MPI_Win_fence(0, window);
    MPI_Win_shared_query(window, 0, &size, &unit, &base);
    if (rank == ranks - 1) {
        long sum = 0;
        for (MPI_Aint i = 0; i < size; i++)
            sum += base[i];
        printf("%ld\n", sum);
    }
    MPI_Win_free(&window);
    return MPI_Finalize();
}
