/* Starts, does one allreduce and ends. With an argument, each rank then prints what that cost it:
 * CPU microseconds in all and before main, KiB of private memory, bytes of wire-up, and PMI calls.
 *
 * The library's calls of send and recv arrive here, since the program exports both. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>

#include "../tests/support/footprint.h"

static int pmi_fd = -1;
static long bytes, pmi_calls;

ssize_t send(int fd, const void *buffer, size_t size, int flags) {
    ssize_t sent = sendto(fd, buffer, size, flags, NULL, 0);
    if (sent > 0 && fd == pmi_fd) {
        pmi_calls++;
        bytes += sent;
    }
    return sent;
}

/* What ranks send each other is counted once, by its receiver. */
ssize_t recv(int fd, void *buffer, size_t size, int flags) {
    ssize_t got = recvfrom(fd, buffer, size, flags, NULL, NULL);
    bytes += got > 0 ? got : 0;
    return got;
}

int main(int argc, char **argv) {
    long loading = (long)clock();
    const char *server = getenv("PMI_FD");
    int rank = 0, size = 0;
    long sum = 0;
    pmi_fd = server ? (int)strtol(server, NULL, 10) : -1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Allreduce(&(long){rank}, &sum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    if (sum != (long)size * (size - 1) / 2)
        MPI_Abort(MPI_COMM_WORLD, 1);
    long memory = argc > 1 ? private_kibibytes() : 0;
    MPI_Finalize();
    if (argc > 1)
        printf("%ld %ld %ld %ld %ld\n", (long)clock(), loading, memory, bytes, pmi_calls);
    return 0;
}
