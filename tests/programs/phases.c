/* phases PHASE STRAGGLER: stays in one phase of a job's life, so that a fault can strike there.
 *
 * Each rank makes the file in.RANK as it enters the phase. The phases transfer, collective and file
 * never end. In start-up and finalize, the rank STRAGGLER holds the others until the file go
 * exists. Wrong data ends the job with status 99. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST = 1 << 18, WRONG_DATA = 99 };

static int rank, size, outgoing[MOST], incoming[MOST];

static void enter(void) {
    char name[32];
    snprintf(name, sizeof name, "in.%d", rank);
    FILE *file = fopen(name, "w");
    if (file)
        fclose(file);
}

static void straggle(int straggler) {
    enter();
    while (rank == straggler && access("go", F_OK) != 0)
        usleep(5000);
}

static void expect(int count, int value) {
    for (int i = 0; i < count; i++)
        if (incoming[i] != value)
            MPI_Abort(MPI_COMM_WORLD, WRONG_DATA);
}

static void transfer(int round, int count) {
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    MPI_Sendrecv(outgoing, count, MPI_INT, next, 0, incoming, count, MPI_INT, previous, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    expect(count, round + previous);
}

static void collective(int round, int count) {
    MPI_Allreduce(outgoing, incoming, count, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    expect(count, round + size - 1);
    MPI_Alltoall(outgoing, count / size, MPI_INT, incoming, count / size, MPI_INT, MPI_COMM_WORLD);
    expect(count / size, round);
}

static void use_file(int round, int count) {
    MPI_File file;
    MPI_Offset place = (MPI_Offset)rank * count * (MPI_Offset)sizeof(int);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_ordered(file, outgoing, count, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_at_all(file, place, incoming, count, MPI_INT, MPI_STATUS_IGNORE);
    expect(count, round + rank);
    MPI_File_write_at_all(file, place, outgoing, count, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void take_round(void (*step)(int round, int count), int round) {
    int count = MOST >> (round % 4 * 5);
    for (int i = 0; i < count; i++)
        outgoing[i] = round + rank;
    step(round, count);
}

_Noreturn static void repeat(void (*step)(int round, int count)) {
    enter();
    for (int round = 0;; round++)
        take_round(step, round);
}

int main(int argc, char **argv) {
    const char *number = getenv(getenv("PMI_RANK") ? "PMI_RANK" : "SLURM_PROCID");
    if (argc != 3 || !number)
        return 2;
    const char *phase = argv[1];
    int straggler = (int)strtol(argv[2], NULL, 10);
    rank = (int)strtol(number, NULL, 10);
    if (strcmp(phase, "start-up") == 0)
        straggle(straggler);
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (strcmp(phase, "transfer") == 0)
        repeat(transfer);
    if (strcmp(phase, "collective") == 0)
        repeat(collective);
    if (strcmp(phase, "file") == 0)
        repeat(use_file);
    take_round(transfer, 0);
    if (strcmp(phase, "finalize") == 0)
        straggle(straggler);
    MPI_Finalize();
    printf("rank %d is done\n", rank);
    return 0;
}
