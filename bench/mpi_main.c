/* The benchmark's MPI program, built once for each MPI.
 *   PROGRAM serve FOLDER CPUS   serves the driver
 *   PROGRAM share FOLDER CPUS   the same, under MPI_THREAD_MULTIPLE
 *   PROGRAM start FOLDER RANKS  the least job: init, one allreduce, finalize */
#include <mpi.h>
#include <stdlib.h>

#include "kernels.h"

static void barrier(void) {
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
    int rank = 0, ranks = 0;
    int shares = argc > 1 && strcmp(argv[1], "share") == 0, level = MPI_THREAD_SINGLE;
    if (shares)
        MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    else
        MPI_Init(&argc, &argv);
    if (shares && level != MPI_THREAD_MULTIPLE)
        fail("MPI_THREAD_MULTIPLE is not provided");
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (argc == 1 && spawn_serve_parent())
        return MPI_Finalize();
    if (argc != 4)
        fail("this program is run by run.py");
    if (shares || strcmp(argv[1], "serve") == 0) {
        const struct kernel *tables[] = {pair_kernels,     mode_kernels,       queue_kernels,
                                         datatype_kernels, collective_kernels, reduction_kernels,
                                         creation_kernels, onesided_kernels,   file_kernels,
                                         thread_kernels,   process_kernels,    NULL};
        files_use_folder(argv[2]);
        serve(argv[2], argv[3], rank, ranks, tables, barrier);
        files_close();
    } else {
        int one = 1, sum = 0;
        MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        if (sum != strtol(argv[3], NULL, 10))
            fail("the ranks did not form one job");
    }
    return MPI_Finalize();
}
